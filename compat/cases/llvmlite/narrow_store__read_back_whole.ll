; A branch replaces both halves of a word in global memory, and the word is then copied whole.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512"
target triple = "spir64-unknown-unknown"

define spir_kernel void @k(i32 addrspace(1)* noalias %out, i32 addrspace(1)* noalias %in, i32 %n) {
entry:
  %item = call spir_func i64 @_Z13get_global_idj(i32 0)
  %from = getelementptr i32, i32 addrspace(1)* %in, i64 %item
  %word = load i32, i32 addrspace(1)* %from, align 4
  %twice = shl i64 %item, 1
  %to = getelementptr i32, i32 addrspace(1)* %out, i64 %twice
  store i32 %word, i32 addrspace(1)* %to, align 4
  %replace = icmp sgt i32 %n, 0
  br i1 %replace, label %halves, label %done
halves:
  %low = trunc i32 %word to i16
  %sum = add i16 %low, 3
  %product = mul i16 %low, %low
  %first = bitcast i32 addrspace(1)* %to to i16 addrspace(1)*
  %second = getelementptr i16, i16 addrspace(1)* %first, i64 1
  store i16 %sum, i16 addrspace(1)* %first, align 4
  store i16 %product, i16 addrspace(1)* %second, align 2
  br label %done
done:
  %whole = load i32, i32 addrspace(1)* %to, align 4
  %next = getelementptr i32, i32 addrspace(1)* %to, i64 1
  store i32 %whole, i32 addrspace(1)* %next, align 4
  ret void
}

declare spir_func i64 @_Z13get_global_idj(i32)
