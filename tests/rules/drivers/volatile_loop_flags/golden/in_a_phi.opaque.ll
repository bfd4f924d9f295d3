define i32 @f(ptr %0, i32 %1) {
  br label %3
3:
  %4 = phi i32 [ 0, %2 ], [ %9, %8 ]
  %5 = getelementptr i32, ptr %0, i32 %4
  %6 = load i32, ptr %5
  %7 = icmp eq i32 %6, 3
  br i1 %7, label %11, label %8
8:
  %9 = add i32 %4, 1
  %10 = icmp slt i32 %9, %1
  br i1 %10, label %3, label %11
11:
  %12 = phi i1 [ true, %3 ], [ false, %8 ]
  %13 = select i1 %12, i32 5, i32 7
  ret i32 %13
}
; ---- becomes ----
define i32 @f(ptr %0, i32 %1) {
  %kshim.1 = alloca i8
  br label %3
3:
  %4 = phi i32 [ 0, %2 ], [ %9, %8 ]
  %5 = getelementptr i32, ptr %0, i32 %4
  %6 = load i32, ptr %5
  %7 = icmp eq i32 %6, 3
  br i1 %7, label %11, label %8
8:
  %9 = add i32 %4, 1
  %10 = icmp slt i32 %9, %1
  br i1 %10, label %3, label %11
11:
  %kshim.2 = phi i1 [ true, %3 ], [ false, %8 ]
  %kshim.4 = zext i1 %kshim.2 to i8
  store volatile i8 %kshim.4, ptr %kshim.1
  %kshim.3 = load volatile i8, ptr %kshim.1
  %kshim.5 = icmp ne i8 %kshim.3, 0
  %12 = select i1 %kshim.5, i32 5, i32 7
  ret i32 %12
}
