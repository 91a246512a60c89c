; Runs a generated function on a numbered input, and hashes all that it does.

@counter = global i32 0
@trace = global i32 0
@buffer = global [4 x i64] zeroinitializer, align 8
@edges = constant [8 x i32] [i32 0, i32 1, i32 2, i32 7, i32 -1, i32 255, i32 -2147483648, i32 2147483647]

define i32 @scramble(i32 %value) {
  %product = mul i32 %value, -1640531535
  %high = lshr i32 %product, 15
  %mixed = xor i32 %product, %high
  %result = add i32 %mixed, 12345
  ret i32 %result
}

define i32 @peek(ptr %pointer) {
  %value = load i32, ptr %pointer, align 1
  %result = call i32 @scramble(i32 %value)
  ret i32 %result
}

define i32 @note(i32 %value) {
  %old = load i32, ptr @trace
  %both = add i32 %old, %value
  %new = call i32 @scramble(i32 %both)
  store i32 %new, ptr @trace
  ret i32 %new
}

; Sees its argument, the counter and the buffer, and changes the last two.
define i32 @report(i32 %value) {
  call i32 @note(i32 %value)
  %counter = load i32, ptr @counter
  call i32 @note(i32 %counter)
  %words = load <8 x i32>, ptr @buffer, align 8
  %weighted = mul <8 x i32> %words, <i32 3, i32 5, i32 7, i32 11, i32 13, i32 17, i32 19, i32 23>
  %sum = call i32 @llvm.vector.reduce.add(<8 x i32> %weighted)
  %hash = call i32 @note(i32 %sum)
  %count = add i32 %counter, 1
  store i32 %count, ptr @counter
  %offset = and i32 %hash, 15
  %byte = getelementptr i8, ptr @buffer, i32 %offset
  store i8 1, ptr %byte
  %result = ashr i32 %hash, 28
  ret i32 %result
}

define void @touch(ptr %pointer) {
  %value = load i32, ptr %pointer, align 1
  %result = call i32 @report(i32 %value)
  store i32 %result, ptr %pointer, align 1
  ret void
}

; Half of the time one of the edges, and otherwise any number.
define i32 @number(i32 %random) {
  %index = lshr i32 %random, 29
  %address = getelementptr i32, ptr @edges, i32 %index
  %edge = load i32, ptr %address
  %is_edge = trunc i32 %random to i1
  %result = select i1 %is_edge, i32 %edge, i32 %random
  ret i32 %result
}

define i32 @run(ptr %function, i32 %input) {
  store i32 0, ptr @trace
  %first = call i32 @note(i32 %input)
  %second = call i32 @note(i32 1)
  %third = call i32 @note(i32 2)
  %a = call i32 @number(i32 %first)
  %b = call i32 @number(i32 %second)
  %count = call i32 @number(i32 %third)
  store i32 %count, ptr @counter
  %seed = insertelement <8 x i32> poison, i32 %third, i32 0
  %seeds = shufflevector <8 x i32> %seed, <8 x i32> poison, <8 x i32> zeroinitializer
  %words = lshr <8 x i32> %seeds, <i32 0, i32 29, i32 3, i32 7, i32 30, i32 1, i32 12, i32 5>
  store <8 x i32> %words, ptr @buffer, align 8
  %distance = urem i32 %input, 9
  %q = getelementptr i8, ptr @buffer, i32 %distance
  %result = call i32 %function(i32 %a, i32 %b, ptr @buffer, ptr %q)
  call i32 @report(i32 %result)
  %hash = load i32, ptr @trace
  ret i32 %hash
}
