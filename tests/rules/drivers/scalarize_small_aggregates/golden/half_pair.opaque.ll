define void @f(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %n) {
entry:
  %acc = alloca [2 x half], align 2
  %other = alloca i64
  call void @llvm.lifetime.start.p0(i64 4, ptr %acc)
  store half 0xH0000, ptr %acc
  %im = getelementptr inbounds i8, ptr %acc, i64 2
  store half 0xH3C00, ptr %im
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load half, ptr addrspace(1) %in
  %a = load half, ptr %acc
  %sum = fadd half %a, %x
  store half %sum, ptr %acc
  %b = load half, ptr %im
  %product = fmul half %b, %x
  store half %product, ptr %im
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %whole = load [2 x half], ptr %acc
  store [2 x half] %whole, ptr addrspace(1) %out
  call void @llvm.lifetime.end.p0(i64 4, ptr %acc)
  ret void
}
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
; ---- becomes ----
define void @f(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %n) {
entry:
  %other = alloca i64
  br label %loop
loop:
  %kshim.2 = phi half [ 0xH3C00, %entry ], [ %product, %loop ]
  %kshim.1 = phi half [ 0xH0000, %entry ], [ %sum, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load half, ptr addrspace(1) %in
  %sum = fadd half %kshim.1, %x
  %product = fmul half %kshim.2, %x
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %kshim.5 = insertvalue [2 x half] undef, half %sum, 0
  %kshim.6 = insertvalue [2 x half] %kshim.5, half %product, 1
  store [2 x half] %kshim.6, ptr addrspace(1) %out
  ret void
}
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
