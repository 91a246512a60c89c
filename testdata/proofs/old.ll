define i32 @rotate(i32 noundef %x, i32 noundef %n) {
  %count = and i32 %n, 31
  %negated = sub i32 0, %n
  %rest = and i32 %negated, 31
  %high = shl i32 %x, %count
  %low = lshr i32 %x, %rest
  %r = or i32 %high, %low
  ret i32 %r
}

define i1 @grows(i32 %a) {
  %next = add nsw i32 %a, 1
  %r = icmp sgt i32 %next, %a
  ret i1 %r
}

define i32 @quarter(i32 %a) {
  %r = sdiv i32 %a, 4
  ret i32 %r
}

define float @half(float %x) {
  %r = fdiv float %x, 2.0
  ret float %r
}
