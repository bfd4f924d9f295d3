; A select chooses between two allocas of four bytes.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512"
target triple = "spir64-unknown-unknown"

define spir_kernel void @k(i8 addrspace(1)* %out, i8 addrspace(1)* %in, i64 %n) {
entry:
  %acc = alloca i32, align 4
  %tmp = alloca i32, align 4
  %acc.fields = bitcast i32* %acc to i8*
  %acc.bytes = bitcast i32* %acc to i8*
  %tmp.fields = bitcast i32* %tmp to i8*
  %tmp.bytes = bitcast i32* %tmp to i8*
  %item = call spir_func i64 @_Z13get_global_idj(i32 0)
  %start = mul i64 %item, 12
  %first = getelementptr i8, i8 addrspace(1)* %in, i64 %start
  call void @llvm.memcpy.p0i8.p1i8.i64(i8* align 4 %acc.bytes, i8 addrspace(1)* align 4 %first, i64 4, i1 false)
  %skip = icmp slt i64 %n, 1
  br i1 %skip, label %done, label %body
body:
  %k = phi i64 [1, %entry]
  %offset = mul i64 %k, 4
  %p = getelementptr i8, i8 addrspace(1)* %first, i64 %offset
  %q = bitcast i8 addrspace(1)* %p to i8 addrspace(1)*
  %q0 = getelementptr i8, i8 addrspace(1)* %q, i64 0
  %x0 = load i8, i8 addrspace(1)* %q0, align 1
  %a0 = getelementptr i8, i8* %acc.fields, i64 0
  %u0 = load i8, i8* %a0, align 1
  %s0 = add i8 %u0, %x0
  %t0 = getelementptr i8, i8* %tmp.fields, i64 0
  %q1 = getelementptr i8, i8 addrspace(1)* %q, i64 1
  %x1 = load i8, i8 addrspace(1)* %q1, align 1
  %a1 = getelementptr i8, i8* %acc.fields, i64 1
  %u1 = load i8, i8* %a1, align 1
  %s1 = add i8 %u1, %x1
  %t1 = getelementptr i8, i8* %tmp.fields, i64 1
  %q2 = getelementptr i8, i8 addrspace(1)* %q, i64 2
  %x2 = load i8, i8 addrspace(1)* %q2, align 1
  %a2 = getelementptr i8, i8* %acc.fields, i64 2
  %u2 = load i8, i8* %a2, align 1
  %s2 = add i8 %u2, %x2
  %t2 = getelementptr i8, i8* %tmp.fields, i64 2
  %q3 = getelementptr i8, i8 addrspace(1)* %q, i64 3
  %x3 = load i8, i8 addrspace(1)* %q3, align 1
  %a3 = getelementptr i8, i8* %acc.fields, i64 3
  %u3 = load i8, i8* %a3, align 1
  %s3 = add i8 %u3, %x3
  %t3 = getelementptr i8, i8* %tmp.fields, i64 3
  store i8 %s0, i8* %t0, align 1
  store i8 %s1, i8* %t1, align 1
  store i8 %s2, i8* %t2, align 1
  store i8 %s3, i8* %t3, align 1
  %next = add i64 %k, 1
  %more = icmp sle i64 %next, %n
  br label %done
done:
  %from = select i1 %skip, i8* %acc.bytes, i8* %tmp.bytes
  %place = mul i64 %item, 4
  %result = getelementptr i8, i8 addrspace(1)* %out, i64 %place
  call void @llvm.memcpy.p1i8.p0i8.i64(i8 addrspace(1)* align 4 %result, i8* align 4 %from, i64 4, i1 false)
  ret void
}

declare spir_func i64 @_Z13get_global_idj(i32)
declare void @llvm.memcpy.p0i8.p1i8.i64(i8*, i8 addrspace(1)*, i64, i1)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare void @llvm.memcpy.p1i8.p0i8.i64(i8 addrspace(1)*, i8*, i64, i1)
