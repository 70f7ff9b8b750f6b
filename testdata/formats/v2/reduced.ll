; RUN: mlir-translate-22 --import-llvm %s
; mlir-crash-format: 2
; kind: diagnostic
; message: unhandled instruction:   callbr void asm "", "!i"()
; error: unhandled
; stage: pass
; rate: 6/6
; timeout: 10
; build: Debian LLVM version 22.1.8, without assertions
define void @f() {
  callbr void asm "", "!i"() to label %a [label %a]
a:
  ret void
}
