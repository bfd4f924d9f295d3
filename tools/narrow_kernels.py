"""Random OpenCL C kernels that store 8- and 16-bit data in many ways.

Each is `k(out, more, in, n, pick)`. A work-item owns `SLOTS` records of `out` and of `more`, and reads
any of `in`. `n` is from 0 to 4, `pick` is 0 or 1, and a group has at most `ITEMS` work-items.

python -m tools.narrow_kernels SEED    prints one
"""

from __future__ import annotations

import random
import sys

ITEMS, SLOTS, LARGEST_RECORD = 32, 4, 16

_RECORDS = [
    *[["ushort"] * 2] * 4,
    *[["uchar"] * 4] * 2,
    ["uchar"] * 2,
    ["uchar"] * 3,
    ["ushort"] * 3,
    ["ushort"] * 4,
    ["ushort", "uchar", "uchar"],
    ["uint", "ushort", "ushort"],
    ["uchar2", "ushort"],
]
_SIZES = {"uchar": 1, "ushort": 2, "uchar2": 2, "uint": 4}


def generate(seed: int) -> str:
    return _Writer(random.Random(seed)).kernel()


class _Writer:
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.pick = rng, rng.choice
        self.fields = self.pick(_RECORDS)
        self.size = sum(_SIZES[of] for of in self.fields)
        self.is_uniform = len(set(self.fields)) == 1
        self.places = [f"out[{SLOTS} * i]", f"out[{SLOTS} * i + 1]", f"more[{SLOTS} * i]"]
        self.top: list[str] = []
        self.names = 0

    def kernel(self) -> str:
        head, tail = [], []
        where = self.pick(["global", "global", "local", "private", "variable"])
        if where == "local":
            head = [f"local record tile[{ITEMS}];", "tile[get_local_id(0)] = in[i];"]
            self.places[:2] = ["tile[get_local_id(0)]"] * 2
        elif where == "private":
            head = ["record own[3];", "own[0] = in[i]; own[1] = in[i + 1]; own[2] = in[i + 2];"]
            self.places[:2] = ["own[pick]", self.pick(["own[pick]", "own[pick + 1]"])]
        elif where == "variable":
            head = ["record own = in[i];"]
            self.places[1] = "own"
        body = [self.statement(0) for _ in range(self.rng.randint(1, 2))]
        # Two shapes that a random mix seldom reaches: a whole value that a branch replaces, and shared parts.
        first, other = self.places[0], self.places[2]
        if (roll := self.rng.random()) < 0.35:
            body[-1] = f"{first} = in[i + 3]; if (n > 0) {{ {self.store(first)} }}"
        elif roll < 0.5:
            body[-1] = f"{self.store(first)} {self.store(other)}".replace("a + b", "a").replace("a * b", "a")
        if where != "global" or self.rng.random() < 0.6:
            tail = [
                f"more[{SLOTS} * i + {2 + at}] = {self.places[at]};" for at in range(1 + (where != "global"))
            ]
        aligned = f"__attribute__((aligned({self.size}))) " * (
            self.size in (2, 4, 8) and self.rng.random() < 0.8
        )
        members = " ".join(f"{of} f{at};" for at, of in enumerate(self.fields))
        only = "restrict " * (self.rng.random() < 0.8)
        buffers = f"global record *{only}out, global record *{only}more, global const record *{only}in"
        start = ["size_t i = get_global_id(0);", "uint a = in[3 * i].f1 + 1, b = in[3 * i + 1].f1 * 3;"]
        lines = "".join(f"  {line}\n" for line in [*start, *head, *body, *tail])
        top = "".join(f"{line}\n" for line in self.top)
        record = f"typedef struct {aligned}{{ {members} }} record;\n"
        return f"{record}{top}kernel void k({buffers}, int n, int pick) {{\n{lines}}}\n"

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def value(self, of: str) -> str:
        number = self.pick(["a", "a", "b", "a + b", "a * b", "a ^ n", "b >> 1", "in[i + 2].f1", "7"])
        return f"(uchar2)((uchar)({number}), (uchar)b)" if of == "uchar2" else f"({of})({number})"

    def values(self) -> list[str]:
        return [self.value(of) for of in self.fields]

    def statement(self, depth: int) -> str:
        roll = self.rng.random() if depth < 2 else 1
        test = self.pick(["n > 1", "a & 1", "b > 300", "pick"])
        if roll < 0.3:
            return f"if ({test}) {{ {self.statement(depth + 1)} }}"
        if roll < 0.4:
            return f"if ({test}) {{ {self.statement(depth + 1)} }} else {{ {self.statement(depth + 1)} }}"
        if roll < 0.52:
            j = self.name("j")
            return f"for (int {j} = 0; {j} < n; {j}++) {{ a += in[i + {j}].f1; {self.statement(depth + 1)} }}"
        return self.store(self.pick(self.places))

    def store(self, place: str) -> str:
        ways = [self.by_fields] * 4 + [self.update, self.whole, self.copy, self.by_helper, self.by_macro]
        ways += [self.read_word] * (self.size == 4) + [
            self.lanes,
            self.by_loop,
            self.histogram,
        ] * self.is_uniform
        return self.pick(ways)(place)

    def by_fields(self, place: str) -> str:
        return " ".join(f"{place}.f{at} = {value};" for at, value in enumerate(self.values()))

    def update(self, place: str) -> str:
        return " ".join(
            f"{place}.f{at} {self.pick(['+=', '^='])} {value};" for at, value in enumerate(self.values())
        )

    def whole(self, place: str) -> str:
        return f"{place} = (record){{{', '.join(self.values())}}};"

    def copy(self, place: str) -> str:
        return f"{place} = {self.pick(['in[i + 3]', *(other for other in self.places if other != place)])};"

    def space(self, place: str) -> str:
        return "local" if place.startswith("tile") else "private" if place.startswith("own") else "global"

    def by_helper(self, place: str) -> str:
        name = self.name("set")
        values = [value.replace("in[i + 2].f1", "9") for value in self.values()]
        stores = " ".join(f"p->f{at} = {value};" for at, value in enumerate(values))
        self.top.append(
            f"static void {name}({self.space(place)} record *p, uint a, uint b, int n) {{ {stores} }}"
        )
        return f"{name}(&{place}, a, b, n);"

    def by_macro(self, place: str) -> str:
        name = self.name("PUT")
        self.top.append(f"#define {name}(to, member, value) (to).member = value")
        return " ".join(f"{name}({place}, f{at}, {value});" for at, value in enumerate(self.values()))

    def read_word(self, place: str) -> str:
        copy = self.name("word")
        return f"union {{ record r; uint u; }} {copy}; {copy}.r = {place}; b += {copy}.u;"

    def lanes(self, place: str) -> str:
        of, count = self.fields[0], len(self.fields)
        target = f"({self.space(place)} {of} *)&{place}"
        return f"vstore{count}(({of}{count})({', '.join(self.values())}), 0, {target});"

    def by_loop(self, place: str) -> str:
        j, of = self.name("j"), self.fields[0]
        target = f"(({self.space(place)} {of} *)&{place})[{j}]"
        return f"for (int {j} = 0; {j} < {len(self.fields)}; {j}++) {target} = {j} ? b + {j} : a;"

    def histogram(self, place: str) -> str:
        bins, j, count = self.name("bins"), self.name("j"), len(self.fields)
        counting = f"for (int {j} = 0; {j} < n; {j}++) {bins}[in[i + {j}].f1 % {count}] += 1;"
        values = ", ".join(f"{bins}[{at}]" for at in range(count))
        first = self.pick(["0", "a, b"])
        return f"{self.fields[0]} {bins}[{count}] = {{{first}}}; {counting} {place} = (record){{{values}}};"


if __name__ == "__main__":
    print(generate(int(sys.argv[1])))
