define i32 @rotate(i32 noundef %x, i32 noundef %n) {
  %r = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 %n)
  ret i32 %r
}

define i1 @grows(i32 %a) {
  ret i1 true
}

define i32 @quarter(i32 %a) {
  %r = ashr i32 %a, 2
  ret i32 %r
}

define float @half(float %x) {
  %r = fmul float %x, 0.5
  ret float %r
}
