define void @set(i8* %flag) {
  store i8 1, i8* %flag
  ret void
}
define i32 @f(i32* %a, i32 %n) {
entry:
  %seen = alloca i8
  %last = alloca i32
  store i8 0, i8* %seen
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %step ]
  %at = getelementptr i32, i32* %a, i32 %i
  %x = load i32, i32* %at
  store i32 %x, i32* %last
  %match = icmp eq i32 %x, 3
  br i1 %match, label %found, label %step
found:
  call void @set(i8* %seen)
  br label %done
step:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %flag = load i8, i8* %seen, align 1 ; a comment stays
  %test = icmp ne i8 %flag, 0
  %value = load i32, i32* %last
  %result = select i1 %test, i32 %value, i32 0
  ret i32 %result
}
; ---- becomes ----
define void @set(i8* %flag) {
  store volatile i8 1, i8* %flag
  ret void
}
define i32 @f(i32* %a, i32 %n) {
entry:
  %seen = alloca i8
  %last = alloca i32
  store volatile i8 0, i8* %seen
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %step ]
  %at = getelementptr i32, i32* %a, i32 %i
  %x = load i32, i32* %at
  store i32 %x, i32* %last
  %match = icmp eq i32 %x, 3
  br i1 %match, label %found, label %step
found:
  call void @set(i8* %seen)
  br label %done
step:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %flag = load volatile i8, i8* %seen, align 1 ; a comment stays
  %test = icmp ne i8 %flag, 0
  %value = load i32, i32* %last
  %result = select i1 %test, i32 %value, i32 0
  ret i32 %result
}
