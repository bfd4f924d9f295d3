"""Seeded programs whose loops update small aggregates, in LLVM IR and in OpenCL C.

Both read `INPUT` bytes and write `OUTPUT` bytes for each work-item.
"""

from __future__ import annotations

import random

INPUT, OUTPUT = 64, 32

_ALLOCAS = {
    2: ["i16", "[2 x i8]", "{ i8, i8 }", "<2 x i8>"],
    4: [
        "i32",
        "[2 x i16]",
        "[4 x i8]",
        "%pair",
        "{ i8, [3 x i8] }",
        "[2 x [2 x i8]]",
        "{ i8, i16 }",
        "[2 x half]",
    ],
}
_WHOLE = {2: ["[2 x i8]", "<2 x i8>", "i16"], 4: ["%pair", "<2 x i16>", "[2 x { i8, i8 }]", "i32", "float"]}


class _Writer:
    """Writes `@f(in, out, n)`, with typed or opaque pointers, and with named or numbered values."""

    def __init__(self, seed: int, typed: bool) -> None:
        self.rng, self.typed = random.Random(seed), typed
        self.prefix = self.rng.choice(["%", "%v"])
        self.count, self.labels, self.block = 0, 0, "entry"
        self.lines: list[str] = []
        self.slots: list[tuple[str, int]] = []
        self.bytes = self.pointer("i8")
        self.suffix = "p0i8" if typed else "p0"

    def pointer(self, of: str) -> str:
        return f"{of}*" if self.typed else "ptr"

    def value(self, instruction: str) -> str:
        self.count += 1
        self.lines.append(f"  {self.prefix}{self.count - 1} = {instruction}")
        return f"{self.prefix}{self.count - 1}"

    def do(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")

    def label(self) -> str:
        self.labels += 1
        return f"b{self.labels}"

    def begin(self, label: str) -> None:
        self.lines.append(f"{label}:")
        self.block = label

    def at(self, base: str, offset: str | int, of: str = "i8") -> str:
        place = self.value(f"getelementptr inbounds i8, {self.bytes} {base}, i32 {offset}")
        return self.value(f"bitcast i8* {place} to {of}*") if self.typed and of != "i8" else place

    def load(self, of: str, place: str) -> str:
        return self.value(f"load {of}, {self.pointer(of)} {place}, align 1")

    def store(self, of: str, value: str, place: str) -> None:
        self.do(f"store {of} {value}, {self.pointer(of)} {place}, align 1")

    def datum(self, of: str) -> str:
        return self.load(of, self.at("%in", self.value(f"add i32 %i, {self.rng.randrange(40)}"), of))

    def test(self) -> str:
        return self.value(f"icmp ult i8 {self.datum('i8')}, 128")

    def place(self, width: int, of: str) -> str:
        base, size = self.rng.choice([slot for slot in self.slots if slot[1] >= width])
        if self.rng.random() < 0.35:
            index = self.value(f"urem i32 {self.datum('i32')}, {size // width}")
            return self.at(base, self.value(f"mul i32 {index}, {width}"), of)
        return self.at(base, self.rng.randrange(size - width + 1), of)

    def update(self, of: str, place: str) -> None:
        operation = self.rng.choice(["add", "mul", "xor"])
        self.store(of, self.value(f"{operation} {of} {self.load(of, place)}, {self.datum(of)}"), place)

    def copy(self, target: str, source: str, size: int, how: str = "memmove") -> None:
        both = f"{self.bytes} {target}, {self.bytes} {source}"
        self.do(f"call void @llvm.{how}.{self.suffix}.{self.suffix}.i32({both}, i32 {size}, i1 false)")

    def statement(self, depth: int) -> None:
        rng = self.rng
        kind = rng.choice(["update"] * 4 + ["copy", "fetch", "fill", "whole", "select", "walk", "call", "if"])
        size = rng.choice(self.slots)[1]
        width = rng.choice([one for one in (1, 1, 2, 4) if one <= size])
        of = f"i{8 * width}"
        if kind == "copy":
            self.copy(self.place(width, "i8"), self.place(width, "i8"), width)
        elif kind == "fetch":
            self.copy(self.place(width, "i8"), self.at("%in", "%i"), width, "memcpy")
        elif kind == "fill":
            arguments = (
                f"{self.bytes} {self.place(width, 'i8')}, i8 {self.datum('i8')}, i32 {width}, i1 false"
            )
            self.do(f"call void @llvm.memset.{self.suffix}.i32({arguments})")
        elif kind == "whole":
            of = rng.choice(_WHOLE[size])
            self.store(of, self.load(of, self.place(size, of)), self.place(size, of))
        elif kind == "select":
            sides = ", ".join(f"{self.pointer(of)} {self.place(width, of)}" for _ in range(2))
            self.update(of, self.value(f"select i1 {self.test()}, {sides}"))
        elif kind == "walk":
            self.walk(*rng.choice(self.slots))
        elif kind == "call":
            arguments = f"{self.bytes} {self.place(1, 'i8')}, i8 {self.datum('i8')}"
            self.store("i8", self.value(f"call i8 @bump({arguments})"), self.place(1, "i8"))
        elif kind == "if" and depth < 2:
            then, after = self.label(), self.label()
            self.do(f"br i1 {self.test()}, label %{then}, label %{after}")
            self.begin(then)
            self.statement(depth + 1)
            self.do(f"br label %{after}")
            self.begin(after)
        else:
            self.update(of, self.place(width, of))

    def walk(self, base: str, size: int) -> None:
        end, before, body, after = self.at(base, size), self.block, self.label(), self.label()
        self.do(f"br label %{body}")
        self.begin(body)
        place = self.value(f"phi {self.bytes} [ {base}, %{before} ], [ %next.{body}, %{body} ]")
        self.update("i8", place)
        self.do(f"%next.{body} = getelementptr i8, {self.bytes} {place}, i32 1")
        self.do(
            f"br i1 {self.value(f'icmp ne {self.bytes} %next.{body}, {end}')}, label %{body}, label %{after}"
        )
        self.begin(after)

    def module(self) -> str:
        rng, p, suffix = self.rng, self.bytes, self.suffix
        self.begin("entry")
        for size in (rng.choice([2, 4]) for _ in range(rng.randint(1, 3))):
            of = rng.choice(_ALLOCAS[size])
            slot = self.value(f"alloca {of}, align {size}")
            self.slots.append((self.value(f"bitcast {of}* {slot} to i8*") if self.typed else slot, size))
            self.do(f"call void @llvm.lifetime.start.{suffix}(i64 {size}, {p} {self.slots[-1][0]})")
            self.copy(self.slots[-1][0], self.at("%in", rng.randrange(60)), size, "memcpy")
        self.do("br label %loop")
        self.begin("loop")
        self.do("%i = phi i32 [ 0, %entry ], [ %i.next, %latch ]")
        for base, size in self.slots:
            self.update("i8", self.at(base, rng.randrange(size)))
        for _ in range(rng.randint(2, 7)):
            self.statement(0)
        self.do("br label %latch")
        self.begin("latch")
        self.do("%i.next = add i32 %i, 1")
        self.do(f"br i1 {self.value('icmp ult i32 %i.next, %n')}, label %loop, label %done")
        self.begin("done")
        for number, (base, size) in enumerate(self.slots):
            self.copy(self.at("%out", 4 * number), base, size, "memcpy")
            self.do(f"call void @llvm.lifetime.end.{suffix}(i64 {size}, {p} {base})")
        body = "\n".join(self.lines)
        return f"""%pair = type {{ i16, i16 }}
define internal i8 @bump({p} %0, i8 %1) {{
  %3 = alloca {p}
  store {p} %0, {self.pointer(p)} %3
  %4 = load {p}, {self.pointer(p)} %3
  %5 = load i8, {p} %4
  %6 = icmp ult i8 %5, %1
  br i1 %6, label %7, label %9
7:
  %8 = add i8 %5, %1
  store i8 %8, {p} %4
  ret i8 %5
9:
  ret i8 3
}}
define void @f({p} %in, {p} %out, i32 %n) {{
{body}
  ret void
}}
declare void @llvm.memcpy.{suffix}.{suffix}.i32({p}, {p}, i32, i1)
declare void @llvm.memmove.{suffix}.{suffix}.i32({p}, {p}, i32, i1)
declare void @llvm.memset.{suffix}.i32({p}, i8, i32, i1)
declare void @llvm.lifetime.start.{suffix}(i64, {p})
declare void @llvm.lifetime.end.{suffix}(i64, {p})
"""


def llvm_module(seed: int, typed: bool) -> str:
    """`@f(in, out, n)`, for `n` up to 16. `typed` chooses LLVM 14's pointers."""
    return _Writer(seed, typed).module()


OPENCL_TYPES = """typedef struct { uchar a, b; } bytes;
typedef struct { ushort a, b; } words;
typedef struct { bytes p; uchar q[2]; } nested;
bytes mix_bytes(bytes x, uchar y) { x.a += y; x.b ^= x.a; return x; }
"""
# A declaration, its scalars (`?` stands for an index below 2), and its parts of the type `bytes`.
_VARIABLES = [
    ("bytes @ = {in[0], 3};", ["@.a", "@.b"], ["@"]),
    ("bytes @ = {.b = in[1]};", ["@.a", "@.b"], ["@"]),
    ("words @ = {in[2]};", ["@.a", "@.b"], []),
    ("uchar @[2] = {1, in[3]};", ["@[?]"], []),
    ("ushort @[2]; @[0] = in[4]; @[1] = 7;", ["@[?]"], []),
    ("char @[2][2] = {{1, 2}, {3, 4}};", ["@[?][?]"], []),
    ("bytes @[2] = {{in[5], 2}, {3, 4}};", ["@[?].a", "@[?].b"], ["@[?]"]),
    ("nested @ = {{1, in[6]}, {3, 4}};", ["@.p.a", "@.p.b", "@.q[?]"], ["@.p"]),
    ("struct { uchar a; ushort b; } @ = {1, 2};", ["@.a", "@.b"], []),
]


def opencl_kernel(seed: int) -> str:
    """Kernel `k<seed>(in, out, n)`, which needs `OPENCL_TYPES` before it."""
    rng = random.Random(seed)
    chosen = {name: rng.choice(_VARIABLES) for name in "xyz"[: rng.randint(1, 3)]}
    scalars = [one.replace("@", name) for name, entry in chosen.items() for one in entry[1]]
    wholes = [one.replace("@", name) for name, entry in chosen.items() for one in entry[2]]

    def indexed(pattern: str, may_step: bool = False) -> str:
        while "?" in pattern:
            options = [
                "0",
                "1",
                "i & 1",
                "in[i] % 2",
                f"{scalars[0].replace('?', '0')} & 1",
                *["c++ & 1"] * may_step,
            ]
            pattern, may_step = pattern.replace("?", rng.choice(options), 1), False
        return pattern

    def statement() -> str:
        place, other = indexed(rng.choice(scalars), may_step=True), indexed(rng.choice(scalars))
        forms = [
            f"{place} {rng.choice(['+=', '^=', '-=', '='])} {other} + in[i + {rng.randrange(40)}];",
            f"{place} *= in[i] | 1;",
            f"s += {rng.choice([place + '++', '--' + place, f'({place} += in[i])'])};",
            f"if ({other} & 1) {place}++; else s ^= sizeof(x);",
        ]
        if wholes:
            forms.append(f"{indexed(rng.choice(wholes))} = mix_bytes({indexed(rng.choice(wholes))}, in[i]);")
        return rng.choice(forms)

    each = [one.replace("?", a, 1).replace("?", b) for one in scalars for a in "01" for b in "01"]
    lines = [
        f"kernel void k{seed}(global const uchar *in, global uchar *out, uint n) {{",
        f"  in += get_global_id(0) * {INPUT}; out += get_global_id(0) * {OUTPUT};",
        "  uint s = 0, c = 0;",
        *(f"  {entry[0].replace('@', name)}" for name, entry in chosen.items()),
        "  for (uint i = 0; i < n; ++i) {",
        *(f"    {indexed(entry[1][0].replace('@', name))} += in[i];" for name, entry in chosen.items()),
        *(f"    {statement()}" for _ in range(rng.randint(2, 6))),
        "  }",
        *(
            f"  out[{2 * at}] = {one}; out[{2 * at + 1}] = {one} >> 8;"
            for at, one in enumerate(dict.fromkeys(each))
        ),
        f"  out[{OUTPUT - 2}] = s; out[{OUTPUT - 1}] = c;",
        "}",
    ]
    return "\n".join(lines) + "\n"
