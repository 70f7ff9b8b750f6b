#map = affine_map<(d0, d1) -> (d0 * 8 + d1)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<() -> (0)>
#map3 = affine_map<() -> (8)>
#map4 = affine_map<(d0, d1) -> (d0 + 1, d1)>
#map5 = affine_map<(d0, d1) -> (d0, d1 + 1)>
#map6 = affine_map<(d0) -> (d0, 0)>
#map7 = affine_map<() -> (1)>
#map8 = affine_map<() -> (4)>
#map9 = affine_map<(d0) -> (0, d0 + 1)>
#map10 = affine_map<(d0) -> (0, d0)>
#map11 = affine_map<(d0) -> (d0 - 1, 0)>
#map12 = affine_map<() -> (7)>
#map13 = affine_map<() -> (2)>
#map14 = affine_map<(d0) -> (0, d0 - 1)>
#map15 = affine_map<(d0, d1) -> (d0 - 1, d1)>
#map16 = affine_map<(d0, d1) -> (d0, d1 - 1)>
"builtin.module"() ({
  "func.func"() <{function_type = (memref<8x8xi32>, i32) -> (), sym_name = "fill"}> ({
  ^bb0(%arg19: memref<8x8xi32>, %arg20: i32):
    %91 = "arith.constant"() <{value = 40503 : i32}> : () -> i32
    "affine.for"() <{lowerBoundMap = #map2, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map3}> ({
    ^bb0(%arg21: index):
      "affine.for"() <{lowerBoundMap = #map2, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map3}> ({
      ^bb0(%arg22: index):
        %92 = "affine.apply"(%arg21, %arg22) <{map = #map}> : (index, index) -> index
        %93 = "arith.index_cast"(%92) : (index) -> i32
        %94 = "arith.addi"(%93, %arg20) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        %95 = "arith.muli"(%94, %91) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        "affine.store"(%95, %arg19, %arg21, %arg22) <{map = #map1}> : (i32, memref<8x8xi32>, index, index) -> ()
        "affine.yield"() : () -> ()
      }) : () -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<8x8xi32>) -> (), sym_name = "show"}> ({
  ^bb0(%arg14: memref<8x8xi32>):
    %84 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %85 = "arith.constant"() <{value = 31 : i32}> : () -> i32
    %86 = "affine.for"(%84) <{lowerBoundMap = #map2, operandSegmentSizes = array<i32: 0, 0, 1>, step = 1 : index, upperBoundMap = #map3}> ({
    ^bb0(%arg15: index, %arg16: i32):
      %87 = "affine.for"(%arg16) <{lowerBoundMap = #map2, operandSegmentSizes = array<i32: 0, 0, 1>, step = 1 : index, upperBoundMap = #map3}> ({
      ^bb0(%arg17: index, %arg18: i32):
        %88 = "affine.load"(%arg14, %arg15, %arg17) <{map = #map1}> : (memref<8x8xi32>, index, index) -> i32
        %89 = "arith.muli"(%arg18, %85) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        %90 = "arith.addi"(%88, %89) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        "affine.yield"(%90) : (i32) -> ()
      }) : (i32) -> i32
      "affine.yield"(%87) : (i32) -> ()
    }) : (i32) -> i32
    "vector.print"(%86) <{punctuation = #vector.punctuation<newline>}> : (i32) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = () -> (), sym_name = "kernel0"}> ({
    %44 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<8x8xi32>
    %45 = "arith.constant"() <{value = 21 : i32}> : () -> i32
    "func.call"(%44, %45) <{callee = @fill}> : (memref<8x8xi32>, i32) -> ()
    %46 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<8x8xi32>
    %47 = "arith.constant"() <{value = 66 : i32}> : () -> i32
    "func.call"(%46, %47) <{callee = @fill}> : (memref<8x8xi32>, i32) -> ()
    %48 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<8x8xi32>
    %49 = "arith.constant"() <{value = 60 : i32}> : () -> i32
    "func.call"(%48, %49) <{callee = @fill}> : (memref<8x8xi32>, i32) -> ()
    "affine.for"() <{lowerBoundMap = #map7, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map8}> ({
    ^bb0(%arg12: index):
      "affine.for"() <{lowerBoundMap = #map7, operandSegmentSizes = array<i32: 0, 0, 0>, step = 2 : index, upperBoundMap = #map7}> ({
      ^bb0(%arg13: index):
        %79 = "affine.load"(%48, %arg12, %arg13) <{map = #map4}> : (memref<8x8xi32>, index, index) -> i32
        %80 = "affine.load"(%48, %arg12, %arg13) <{map = #map5}> : (memref<8x8xi32>, index, index) -> i32
        %81 = "arith.constant"() <{value = 98 : i32}> : () -> i32
        %82 = "arith.minui"(%79, %80) : (i32, i32) -> i32
        %83 = "arith.maxsi"(%82, %81) : (i32, i32) -> i32
        "affine.store"(%83, %44, %arg12) <{map = #map6}> : (i32, memref<8x8xi32>, index) -> ()
        "affine.yield"() : () -> ()
      }) : () -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    %50 = "arith.constant"() <{value = 2 : index}> : () -> index
    %51 = "arith.constant"() <{value = 6 : index}> : () -> index
    %52 = "memref.load"(%48, %50, %51) : (memref<8x8xi32>, index, index) -> i32
    %53 = "arith.constant"() <{value = -8 : i32}> : () -> i32
    %54 = "arith.subi"(%52, %53) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %55 = "arith.constant"() <{value = 11 : i32}> : () -> i32
    %56 = "arith.cmpi"(%54, %55) <{predicate = 2 : i64}> : (i32, i32) -> i1
    "scf.if"(%56) ({
      %77 = "arith.constant"() <{value = 29 : i32}> : () -> i32
      %78 = "arith.addi"(%54, %77) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "memref.store"(%78, %46, %50, %51) : (i32, memref<8x8xi32>, index, index) -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    %57 = "arith.constant"() <{value = 6 : index}> : () -> index
    %58 = "arith.constant"() <{value = 82 : i32}> : () -> i32
    %59 = "arith.constant"() <{value = 3 : index}> : () -> index
    %60 = "arith.constant"() <{value = 6 : index}> : () -> index
    %61 = "arith.constant"() <{value = 3 : index}> : () -> index
    %62 = "scf.for"(%59, %60, %61, %58) ({
    ^bb0(%arg10: index, %arg11: i32):
      %73 = "memref.load"(%48, %57, %arg10) : (memref<8x8xi32>, index, index) -> i32
      %74 = "arith.constant"() <{value = 47 : i32}> : () -> i32
      %75 = "arith.muli"(%arg11, %73) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %76 = "arith.ori"(%75, %74) : (i32, i32) -> i32
      "scf.yield"(%76) : (i32) -> ()
    }) : (index, index, index, i32) -> i32
    "memref.store"(%62, %44, %57, %57) : (i32, memref<8x8xi32>, index, index) -> ()
    "affine.for"() <{lowerBoundMap = #map7, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map12}> ({
    ^bb0(%arg8: index):
      "affine.for"() <{lowerBoundMap = #map7, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map7}> ({
      ^bb0(%arg9: index):
        %63 = "affine.load"(%48, %arg8, %arg9) <{map = #map5}> : (memref<8x8xi32>, index, index) -> i32
        %64 = "affine.load"(%48, %arg9) <{map = #map9}> : (memref<8x8xi32>, index) -> i32
        %65 = "arith.constant"() <{value = 35 : i32}> : () -> i32
        %66 = "arith.maxsi"(%63, %64) : (i32, i32) -> i32
        %67 = "arith.xori"(%66, %65) : (i32, i32) -> i32
        "affine.store"(%67, %48, %arg8, %arg9) <{map = #map1}> : (i32, memref<8x8xi32>, index, index) -> ()
        %68 = "affine.load"(%48, %arg8) <{map = #map6}> : (memref<8x8xi32>, index) -> i32
        %69 = "affine.load"(%48, %arg9) <{map = #map10}> : (memref<8x8xi32>, index) -> i32
        %70 = "arith.constant"() <{value = 64 : i32}> : () -> i32
        %71 = "arith.subi"(%68, %69) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        %72 = "arith.xori"(%71, %70) : (i32, i32) -> i32
        "affine.store"(%72, %46, %arg8) <{map = #map11}> : (i32, memref<8x8xi32>, index) -> ()
        "affine.yield"() : () -> ()
      }) : () -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "func.call"(%44) <{callee = @show}> : (memref<8x8xi32>) -> ()
    "memref.dealloc"(%44) : (memref<8x8xi32>) -> ()
    "func.call"(%46) <{callee = @show}> : (memref<8x8xi32>) -> ()
    "memref.dealloc"(%46) : (memref<8x8xi32>) -> ()
    "func.call"(%48) <{callee = @show}> : (memref<8x8xi32>) -> ()
    "memref.dealloc"(%48) : (memref<8x8xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = () -> (), sym_name = "kernel1"}> ({
    %0 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<8x8xi32>
    %1 = "arith.constant"() <{value = 27 : i32}> : () -> i32
    "func.call"(%0, %1) <{callee = @fill}> : (memref<8x8xi32>, i32) -> ()
    %2 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<8x8xi32>
    %3 = "arith.constant"() <{value = 6 : i32}> : () -> i32
    "func.call"(%2, %3) <{callee = @fill}> : (memref<8x8xi32>, i32) -> ()
    %4 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<8x8xi32>
    %5 = "arith.constant"() <{value = -1 : i32}> : () -> i32
    "func.call"(%4, %5) <{callee = @fill}> : (memref<8x8xi32>, i32) -> ()
    %6 = "arith.constant"() <{value = 7 : index}> : () -> index
    %7 = "arith.constant"() <{value = 1 : index}> : () -> index
    %8 = "memref.load"(%2, %6, %7) : (memref<8x8xi32>, index, index) -> i32
    %9 = "arith.constant"() <{value = 93 : i32}> : () -> i32
    %10 = "arith.subi"(%8, %9) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %11 = "arith.constant"() <{value = 43 : i32}> : () -> i32
    %12 = "arith.cmpi"(%10, %11) <{predicate = 6 : i64}> : (i32, i32) -> i1
    "scf.if"(%12) ({
      %42 = "arith.constant"() <{value = -7 : i32}> : () -> i32
      %43 = "arith.andi"(%10, %42) : (i32, i32) -> i32
      "memref.store"(%43, %2, %6, %7) : (i32, memref<8x8xi32>, index, index) -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    %13 = "arith.constant"() <{value = 1 : index}> : () -> index
    %14 = "arith.constant"() <{value = -4 : i32}> : () -> i32
    %15 = "arith.constant"() <{value = 4 : index}> : () -> index
    %16 = "arith.constant"() <{value = 0 : index}> : () -> index
    %17 = "arith.constant"() <{value = 2 : index}> : () -> index
    %18 = "scf.for"(%15, %16, %17, %14) ({
    ^bb0(%arg6: index, %arg7: i32):
      %38 = "memref.load"(%4, %13, %arg6) : (memref<8x8xi32>, index, index) -> i32
      %39 = "arith.constant"() <{value = 66 : i32}> : () -> i32
      %40 = "arith.ori"(%arg7, %38) : (i32, i32) -> i32
      %41 = "arith.andi"(%40, %39) : (i32, i32) -> i32
      "scf.yield"(%41) : (i32) -> ()
    }) : (index, index, index, i32) -> i32
    "memref.store"(%18, %4, %13, %13) : (i32, memref<8x8xi32>, index, index) -> ()
    "affine.for"() <{lowerBoundMap = #map7, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map12}> ({
    ^bb0(%arg4: index):
      "affine.for"() <{lowerBoundMap = #map7, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map13}> ({
      ^bb0(%arg5: index):
        %37 = "arith.constant"() <{value = 67 : i32}> : () -> i32
        "affine.store"(%37, %2, %arg5, %arg4) <{map = #map1}> : (i32, memref<8x8xi32>, index, index) -> ()
        "affine.yield"() : () -> ()
      }) : () -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "affine.for"() <{lowerBoundMap = #map7, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map8}> ({
    ^bb0(%arg2: index):
      "affine.for"() <{lowerBoundMap = #map7, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map13}> ({
      ^bb0(%arg3: index):
        %34 = "affine.load"(%2, %arg2, %arg3) <{map = #map1}> : (memref<8x8xi32>, index, index) -> i32
        %35 = "arith.constant"() <{value = 39 : i32}> : () -> i32
        %36 = "arith.minui"(%34, %35) : (i32, i32) -> i32
        "affine.store"(%36, %2, %arg3) <{map = #map14}> : (i32, memref<8x8xi32>, index) -> ()
        "affine.yield"() : () -> ()
      }) : () -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    %19 = "arith.constant"() <{value = 1 : index}> : () -> index
    %20 = "arith.constant"() <{value = 4 : index}> : () -> index
    %21 = "memref.load"(%2, %19, %20) : (memref<8x8xi32>, index, index) -> i32
    %22 = "arith.constant"() <{value = 72 : i32}> : () -> i32
    %23 = "arith.xori"(%21, %22) : (i32, i32) -> i32
    %24 = "arith.constant"() <{value = 29 : i32}> : () -> i32
    %25 = "arith.cmpi"(%23, %24) <{predicate = 1 : i64}> : (i32, i32) -> i1
    "scf.if"(%25) ({
      %32 = "arith.constant"() <{value = 24 : i32}> : () -> i32
      %33 = "arith.andi"(%23, %32) : (i32, i32) -> i32
      "memref.store"(%33, %4, %19, %20) : (i32, memref<8x8xi32>, index, index) -> ()
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "affine.for"() <{lowerBoundMap = #map7, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map12}> ({
    ^bb0(%arg0: index):
      "affine.for"() <{lowerBoundMap = #map7, operandSegmentSizes = array<i32: 0, 0, 0>, step = 2 : index, upperBoundMap = #map7}> ({
      ^bb0(%arg1: index):
        %26 = "arith.constant"() <{value = 39 : i32}> : () -> i32
        "affine.store"(%26, %0, %arg1, %arg0) <{map = #map15}> : (i32, memref<8x8xi32>, index, index) -> ()
        %27 = "affine.load"(%2, %arg0) <{map = #map6}> : (memref<8x8xi32>, index) -> i32
        %28 = "affine.load"(%4, %arg0, %arg1) <{map = #map16}> : (memref<8x8xi32>, index, index) -> i32
        %29 = "arith.constant"() <{value = 26 : i32}> : () -> i32
        %30 = "arith.minui"(%27, %28) : (i32, i32) -> i32
        %31 = "arith.addi"(%30, %29) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        "affine.store"(%31, %2, %arg1, %arg0) <{map = #map1}> : (i32, memref<8x8xi32>, index, index) -> ()
        "affine.yield"() : () -> ()
      }) : () -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "func.call"(%0) <{callee = @show}> : (memref<8x8xi32>) -> ()
    "memref.dealloc"(%0) : (memref<8x8xi32>) -> ()
    "func.call"(%2) <{callee = @show}> : (memref<8x8xi32>) -> ()
    "memref.dealloc"(%2) : (memref<8x8xi32>) -> ()
    "func.call"(%4) <{callee = @show}> : (memref<8x8xi32>) -> ()
    "memref.dealloc"(%4) : (memref<8x8xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = () -> (), sym_name = "main"}> ({
    "func.call"() <{callee = @kernel0}> : () -> ()
    "func.call"() <{callee = @kernel1}> : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

