; No loop: a phi chooses between two such allocas.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512"
target triple = "spir64-unknown-unknown"

define spir_kernel void @k(i8 addrspace(1)* %out, i8 addrspace(1)* %in, i64 %n) {
entry:
  %acc = alloca i32, align 4
  %tmp = alloca i32, align 4
  %acc.fields = bitcast i32* %acc to half*
  %acc.bytes = bitcast i32* %acc to i8*
  %tmp.fields = bitcast i32* %tmp to half*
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
  %q = bitcast i8 addrspace(1)* %p to half addrspace(1)*
  %q0 = getelementptr half, half addrspace(1)* %q, i64 0
  %x0 = load half, half addrspace(1)* %q0, align 2
  %a0 = getelementptr half, half* %acc.fields, i64 0
  %u0 = load half, half* %a0, align 2
  %s0 = fadd half %u0, %x0
  %t0 = getelementptr half, half* %tmp.fields, i64 0
  %q1 = getelementptr half, half addrspace(1)* %q, i64 1
  %x1 = load half, half addrspace(1)* %q1, align 2
  %a1 = getelementptr half, half* %acc.fields, i64 1
  %u1 = load half, half* %a1, align 2
  %s1 = fadd half %u1, %x1
  %t1 = getelementptr half, half* %tmp.fields, i64 1
  store half %s0, half* %t0, align 2
  store half %s1, half* %t1, align 2
  %next = add i64 %k, 1
  %more = icmp sle i64 %next, %n
  br label %done
done:
  %from = phi i8* [%acc.bytes, %entry], [%tmp.bytes, %body]
  %place = mul i64 %item, 4
  %result = getelementptr i8, i8 addrspace(1)* %out, i64 %place
  call void @llvm.memcpy.p1i8.p0i8.i64(i8 addrspace(1)* align 4 %result, i8* align 4 %from, i64 4, i1 false)
  ret void
}

declare spir_func i64 @_Z13get_global_idj(i32)
declare void @llvm.memcpy.p0i8.p1i8.i64(i8*, i8 addrspace(1)*, i64, i1)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare void @llvm.memcpy.p1i8.p0i8.i64(i8 addrspace(1)*, i8*, i64, i1)
