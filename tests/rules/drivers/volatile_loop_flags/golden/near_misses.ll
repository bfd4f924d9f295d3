define void @f(i32* %a, i32 %n) {
entry:
  %untested = alloca i32
  %always = alloca i32
  %counter = alloca i32
  store i32 0, i32* %counter
  br label %head
head:
  %i = load i32, i32* %counter
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  store i32 %i, i32* %always
  %odd = trunc i32 %i to i1
  br i1 %odd, label %mark, label %step
mark:
  store i32 1, i32* %untested
  br label %step
step:
  %next = add i32 %i, 1
  store i32 %next, i32* %counter
  br label %head
done:
  %u = load i32, i32* %untested
  %v = load i32, i32* %always
  %test = icmp eq i32 %v, 0
  br i1 %test, label %write, label %exit
write:
  store i32 %u, i32* %a
  br label %exit
exit:
  ret void
}
