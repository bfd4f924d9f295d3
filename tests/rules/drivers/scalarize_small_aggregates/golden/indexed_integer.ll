target datalayout = "E"
define i16 @f(i16 %0, i32 %1) {
  %3 = alloca i16
  store i16 %0, i16* %3
  %4 = bitcast i16* %3 to i8*
  br label %5
5:
  %6 = phi i32 [ 0, %2 ], [ %11, %5 ]
  %7 = and i32 %6, 1
  %8 = getelementptr i8, i8* %4, i32 %7
  %9 = load i8, i8* %8
  %10 = mul i8 %9, 3
  store i8 %10, i8* %8
  %11 = add i32 %6, 1
  %12 = icmp ult i32 %11, %1
  br i1 %12, label %5, label %13
13:
  %14 = load i16, i16* %3
  ret i16 %14
}
; ---- becomes ----
target datalayout = "E"
define i16 @f(i16 %0, i32 %1) {
  %kshim.2 = lshr i16 %0, 8
  %kshim.3 = trunc i16 %kshim.2 to i8
  %kshim.4 = trunc i16 %0 to i8
  br label %3
3:
  %kshim.6 = phi i8 [ %kshim.4, %2 ], [ %kshim.12, %3 ]
  %kshim.5 = phi i8 [ %kshim.3, %2 ], [ %kshim.10, %3 ]
  %4 = phi i32 [ 0, %2 ], [ %7, %3 ]
  %5 = and i32 %4, 1
  %kshim.7 = icmp eq i32 %5, 1
  %kshim.8 = select i1 %kshim.7, i8 %kshim.6, i8 %kshim.5
  %6 = mul i8 %kshim.8, 3
  %kshim.9 = icmp eq i32 %5, 0
  %kshim.10 = select i1 %kshim.9, i8 %6, i8 %kshim.5
  %kshim.11 = icmp eq i32 %5, 1
  %kshim.12 = select i1 %kshim.11, i8 %6, i8 %kshim.6
  %7 = add i32 %4, 1
  %8 = icmp ult i32 %7, %1
  br i1 %8, label %3, label %9
9:
  %kshim.15 = zext i8 %kshim.10 to i16
  %kshim.16 = shl i16 %kshim.15, 8
  %kshim.17 = zext i8 %kshim.12 to i16
  %kshim.18 = or i16 %kshim.16, %kshim.17
  ret i16 %kshim.18
}
