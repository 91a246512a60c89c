; Each instruction, constant and kind of definition at least once. It parses, and need not verify.
source_filename = "grammar.c"
target datalayout = "e-i64:64"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"

%pair = type { i32, <{ i8, [2 x ptr addrspace(3)] }> }
%0 = type {}
%hidden = type opaque
$group = comdat any
$text = comdat largest

@text = linkonce_odr unnamed_addr constant [3 x i8] c"a;\00", section ".ro", partition "p", code_model "large", comdat, align 1, !note !0 #1
@far = external hidden thread_local(initialexec) addrspace(1) externally_initialized global %hidden, no_sanitize_address
@table = global { ptr, i64, <2 x float>, %0, [1 x x86_fp80] } { ptr getelementptr inbounds nuw inrange(-1, 2) (i8, ptr @text, i64 1), i64 sub (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @table to i64)), <2 x float> <float 1.5, float undef>, %0 zeroinitializer, [1 x x86_fp80] [x86_fp80 0xK3FFF8000000000000000] }, comdat($group)
@special = global <{ ptr, ptr, ptr, ptr }> <{ ptr blockaddress(@flow, %one), ptr dso_local_equivalent @flow, ptr no_cfi @flow, ptr ptrauth (ptr @text, i32 0) }>
@other = weak alias i8, getelementptr inbounds (i8, ptr @text, i64 2)
@plain = alias i8, ptr @text
@chosen = ifunc void (), ptr @flow

declare !note !0 cc 200 noundef range(i8 0, 9) i8 @callee(ptr byval(%pair) align 8 "key"="value", ...) addrspace(0) #0
declare void @takes(metadata, token, target("spirv.Image", i8, 1))

define internal fastcc { i8, i1 } @values(i8 signext %a, <4 x float> %v, ptr captures(address, ret: none) %p, <vscale x 2 x i1> %s) unnamed_addr #0 section ".t" comdat($group) align 16 gc "g" prefix i8 1 prologue i8 2 !dbg !5 {
  %1 = add nuw nsw i8 %a, -1
    #dbg_value(!DIArgList(i8 %a, i8 %1), !6, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_stack_value), !7)
  %2 = sub i8 0, %1, !dbg !7, !note !0
  %3 = mul i8 %2, ptrtoint (ptr @text to i8)
  %4 = udiv exact i8 %3, 2
  %5 = sdiv i8 %4, 2
  %6 = urem i8 %5, 2
  %7 = srem i8 %6, 2
  %8 = shl i8 %7, poison
  %9 = lshr i8 %8, 1
  %10 = ashr i8 %9, 1
  %11 = and <vscale x 2 x i1> %s, splat (i1 true)
  %12 = or disjoint i8 %10, 1
  %13 = xor i8 %12, 1
  %14 = fadd fast <4 x float> %v, zeroinitializer
  %15 = fsub nnan ninf <4 x float> %v, splat (float -2.5e+00)
  %16 = fmul half 0xH3C00, 0xH4000
  %17 = fdiv double 0x7FF8000000000000, 1.0
  %18 = frem float 1.0, 2.0
  %19 = fneg nsz <4 x float> %v
  %20 = icmp samesign ult i8 %a, 3
  %21 = fcmp reassoc true <4 x float> %v, %v
  %22 = select afn i1 %20, float %18, float 0.0
  %23 = freeze ptr null
  %24 = trunc nuw i8 %a to i1
  %25 = zext nneg i8 %a to i64
  %26 = uitofp i8 %a to bfloat
  %27 = addrspacecast ptr %p to ptr addrspace(3)
  %28 = ptrtoaddr ptr %p to i64
  %29 = extractelement <4 x float> %v, i64 0
  %30 = insertelement <4 x float> %v, float %29, i8 %a
  %31 = shufflevector <4 x float> %v, <4 x float> poison, <2 x i32> <i32 poison, i32 1>
  %32 = insertvalue { i8, i1 } undef, i8 %a, 0
  %33 = extractvalue { { i8 } } { { i8 } { i8 1 } }, 0, 0, !note !0
  ret { i8, i1 } %32
}

define void @memory(ptr %p, i32 %n, ...) {
  %a = alloca %pair
  %b = alloca inalloca i8, i32 %n, align 4, addrspace(5)
  %c = getelementptr inbounds nuw %pair, ptr %a, i32 %n, i32 1
  %d = load volatile %0, ptr %c, align 1, !note !0
  %e = load atomic i32, ptr %p syncscope("agent") acquire, align 4
  store atomic volatile i32 %e, ptr %p seq_cst, align 4
  store ptr inttoptr (i64 1 to ptr), ptr %p
  fence syncscope("singlethread") release
  %f = cmpxchg weak volatile ptr %p, i32 0, i32 1 acq_rel monotonic
  %g = atomicrmw volatile add ptr %p, i32 1 monotonic
  %h = va_arg ptr %p, i32
  %i = notail call cc 200 zeroext i8 (ptr, ...) @callee(ptr nonnull align 8 %p, i1 true, [1 x i8] c"x") #0 [ "deopt"(i32 1), "empty"() ]
  %j = tail call nnan nofpclass(nan inf) float %p(ptr noundef getelementptr (i8, ptr @text, i64 1))
  call void asm sideeffect inteldialect "nop", "~{memory}"()
  call void @takes(metadata i32 %n, token none, target("spirv.Image", i8, 1) poison)
  call void @takes(metadata !"text", token none, target("spirv.Image", i8, 1) poison)
  musttail call void (ptr, i32, ...) @memory(ptr %p, i32 %n, ...)
  ret void
}

define ptr @flow(i32 %n, ptr %p) personality ptr @callee {
entry:
  switch i32 %n, label %one [ i32 1, label %two  i32 -2, label %"th ree" ], !prof !1
one:
  %x = phi nsz [2 x float] [ [float 1.0, float 2.0], %entry ], [ %x, %one ], !note !0
  br i1 true, label %one, label %two
two:
  indirectbr ptr %p, [label %one, label %"th ree"]
"th ree":
  callbr void asm "", "!i"() to label %four [label %two]
four:
  %r = invoke ptr %p() #0 to label %five unwind label %pad
five:
  switch i32 %n, label %six []
six:
  unreachable
pad:
  %l = landingpad { ptr, i32 } cleanup catch ptr @text filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %l
dispatch:
  %s = catchswitch within none [label %handler] unwind to caller
outer:
  %t = catchswitch within %s [label %handler, label %cleanup] unwind label %dispatch
handler:
  %c = catchpad within %s [ptr null, i32 64]
  catchret from %c to label %six
cleanup:
  %u = cleanuppad within none []
  cleanupret from %u unwind to caller
more:
  cleanupret from %u unwind label %outer
}

attributes #0 = { nounwind memory(read, argmem: readwrite) alignstack=8 uwtable(sync) allocsize(0,1) "key" "a"="b c" }
attributes #1 = { "bss-section"="x" }

!llvm.dbg.cu = !{!3}
!named = !{!0, !2, !9}
!0 = !{}
!1 = !{!"branch_weights", i32 1, i32 2, i32 3}
!2 = distinct !{!2, null, ptr @text, !"a \22 b", !DIExpression()}
!3 = distinct !DICompileUnit(language: DW_LANG_C, file: !4, emissionKind: FullDebug)
!4 = !DIFile(filename: "a, b.c", directory: "(")
!5 = distinct !DISubprogram(name: "values", unit: !3, flags: DIFlagPrototyped | DIFlagNoReturn, spFlags: DISPFlagDefinition)
!6 = !DILocalVariable(name: "a", scope: !5)
!7 = !DILocation(line: 1, scope: !5)
!9 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!0, null})
