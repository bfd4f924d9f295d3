define void @f(i16 %x, i32 %n) {
entry:
  %six = alloca [3 x i16]
  %eight = alloca { i16, i32 }
  %scalar = alloca i32
  %replaced = alloca [2 x i16]
  %outside = alloca [2 x i16]
  %a = getelementptr [3 x i16], [3 x i16]* %six, i32 0, i32 1
  %b = getelementptr { i16, i32 }, { i16, i32 }* %eight, i32 0, i32 0
  %c = getelementptr [2 x i16], [2 x i16]* %replaced, i32 0, i32 1
  %d = getelementptr [2 x i16], [2 x i16]* %outside, i32 0, i32 1
  %d.old = load i16, i16* %d
  %d.new = add i16 %d.old, %x
  store i16 %d.new, i16* %d
  br label %loop
loop:
  store i16 %x, i16* %c
  %fresh = load i16, i16* %c
  %a.old = load i16, i16* %a
  %a.new = add i16 %a.old, %fresh
  store i16 %a.new, i16* %a
  %b.old = load i16, i16* %b
  %b.new = mul i16 %b.old, %x
  store i16 %b.new, i16* %b
  %i = load i32, i32* %scalar
  %next = add i32 %i, 1
  store i32 %next, i32* %scalar
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
