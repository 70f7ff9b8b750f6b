// RUN: mlir-opt-22 --scf-forall-to-for %s
// mlir-crash-format: 1
// kind: signal
// signal: SIGSEGV
// stage: pass
// rate: 1/1
// timeout: 10
// build: Debian LLVM version 22.1.8, without assertions
// frame: ? libMLIR.so.22.1@940fb0a7+0x28af950
// frame: ? libMLIR.so.22.1@940fb0a7+0x2f283b0
// frame: mlir::arith::NegFOp::verifyInvariantsImpl
// frame: ? libMLIR.so.22.1@940fb0a7+0x2ffa8a0
// frame: ? libMLIR.so.22.1@940fb0a7+0x2ff8e30
// frame: ? libMLIR.so.22.1@940fb0a7+0x6149730
// frame: ? libMLIR.so.22.1@940fb0a7+0x614c2d0
// frame: ? libMLIR.so.22.1@940fb0a7+0x614bc40
// frame: ? libMLIR.so.22.1@940fb0a7+0x614bb80
// frame: ? libMLIR.so.22.1@940fb0a7+0x614c060
// frame: ? libMLIR.so.22.1@940fb0a7+0x614c1d0
#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<() -> (0)>
#map2 = affine_map<()[s0] -> (s0)>
#map3 = affine_map<(d0) -> (d0 ceildiv 4 - d0)>
#map4 = affine_map<(d0) -> ()>
#map5 = affine_map<(d0) -> (d0 ceildiv 2 - d0)>
#map6 = affine_map<(d0) -> (d0 + 2)>
#map7 = affine_map<(d0, d1) -> (d1)>
#map8 = affine_map<(d0) -> (d0 * 3, d0, d0 ceildiv 4 - d0)>
#map9 = affine_map<(d0, d1) -> (d0 ceildiv 2 - d1)>
#map10 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map11 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map12 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map13 = affine_map<(d0, d1) -> (d0, d1)>
#map14 = affine_map<(d0) -> ((d0 * 2) mod 64, d0 floordiv 64, d0 * 3)>
#map15 = affine_map<() -> ()>
#map16 = affine_map<(d0, d1) -> (d0 ceildiv 8 - d0, d1 floordiv 3)>
#map17 = affine_map<(d0, d1, d2) -> (d0 + 8, d1 ceildiv 3 - d2)>
#set = affine_set<(d0, d1)[s0] : (d1 + s0 * 8 >= 0, s0 ceildiv 8 - s0 >= 0)>
#set1 = affine_set<(d0)[s0] : ((d0 + s0) mod 8 == 0, d0 + 8 >= 0)>
"builtin.module"() ({
  "func.func"() <{function_type = (i32, tensor<3x8xf64>, vector<1x8xi16>) -> (), sym_name = "ext16", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (index, i64, i64) -> (), sym_name = "ext17", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (tensor<16x4xf32>) -> (), sym_name = "ext18", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (memref<4x4x?xi32>) -> (), sym_name = "ext19", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4x4xi64>) -> (), sym_name = "ext20", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (vector<4xi16>) -> (), sym_name = "ext21", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (tensor<16x?xindex>, f32) -> (), sym_name = "ext22", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (vector<16xi64>) -> (), sym_name = "ext23", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (vector<4xf64>) -> (), sym_name = "ext24", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (vector<2xf32>, vector<16xi64>) -> (), sym_name = "ext25", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (vector<2xf32>) -> (), sym_name = "ext26", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (index, tensor<4xf16>, memref<2xf32>, i8, vector<4x4xi32>) -> (i32, tensor<f32>), sym_name = "func0", sym_visibility = "private"}> ({
  ^bb0(%0: index, %1: tensor<4xf16>, %2: memref<2xf32>, %3: i8, %4: vector<4x4xi32>):
    %5 = "arith.constant"() <{value = 32 : index}> : () -> index
    %6 = "index.floordivs"(%0, %5) : (index, index) -> index
    %7 = "arith.uitofp"(%3) : (i8) -> f32
    %8 = "vector.broadcast"(%7) : (f32) -> vector<3x16xf32>
    %9 = "affine.for"(%6, %8) <{lowerBoundMap = #map1, operandSegmentSizes = array<i32: 0, 1, 1>, step = 1 : index, upperBoundMap = #map2}> ({
    ^bb1(%10: index, %11: vector<3x16xf32>):
      "affine.store"(%7, %2, %10) <{map = #map}> : (f32, memref<2xf32>, index) -> ()
      %12 = "arith.index_castui"(%5) : (index) -> i64
      %13 = "arith.sitofp"(%12) : (i64) -> f32
      %14 = "builtin.unrealized_conversion_cast"() : () -> vector<3x16xf32>
      "affine.yield"(%14) : (vector<3x16xf32>) -> ()
    }) : (index, vector<3x16xf32>) -> vector<3x16xf32>
    %15 = "arith.constant"() <{value = 6.834300e+01 : f32}> : () -> f32
    %16 = "math.powf"(%7, %15) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    %17 = "math.fma"(%16, %15, %7) <{fastmath = #arith.fastmath<none>}> : (f32, f32, f32) -> f32
    %18 = "arith.constant"() <{value = dense<[60, 2147483647, 25, 120]> : vector<4xi32>}> : () -> vector<4xi32>
    %19 = "vector.multi_reduction"(%4, %18) <{kind = #vector.kind<mul>, reduction_dims = array<i64: 1>}> : (vector<4x4xi32>, vector<4xi32>) -> vector<4xi32>
    %20 = "arith.minimumf"(%17, %16) <{fastmath = #arith.fastmath<nnan,ninf>}> : (f32, f32) -> f32
    %21 = "arith.constant"() <{value = dense<[-1, 47, 76, 2]> : tensor<4xi32>}> : () -> tensor<4xi32>
    %22 = "linalg.generic"(%1, %1, %21) <{indexing_maps = [#map, #map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb2(%23: f16, %24: f16, %25: i32):
      %26 = "vector.broadcast"(%9) : (vector<3x16xf32>) -> vector<8x3x16xf32>
      %27 = "math.round"(%23) <{fastmath = #arith.fastmath<none>}> : (f16) -> f16
      %28 = "math.copysign"(%24, %27) <{fastmath = #arith.fastmath<nnan,ninf>}> : (f16, f16) -> f16
      %29 = "arith.cmpf"(%20, %17) <{fastmath = #arith.fastmath<none>, predicate = 4 : i64}> : (f32, f32) -> i1
      %30 = "arith.fptosi"(%28) : (f16) -> i32
      %31 = "arith.select"(%29, %25, %30) : (i1, i32, i32) -> i32
      %32 = "arith.constant"() <{value = 1 : index}> : () -> index
      "memref.store"(%7, %2, %32) : (f32, memref<2xf32>, index) -> ()
      "linalg.yield"(%31) : (i32) -> ()
    }) : (tensor<4xf16>, tensor<4xf16>, tensor<4xi32>) -> tensor<4xi32>
    %33 = "linalg.map"(%22, %22, %21) ({
    ^bb3(%34: i32, %35: i32, %36: i32):
      %37 = "arith.xori"(%34, %35) : (i32, i32) -> i32
      "linalg.yield"(%37) : (i32) -> ()
    }) : (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %38 = "vector.reduction"(%19) <{fastmath = #arith.fastmath<none>, kind = #vector.kind<xor>}> : (vector<4xi32>) -> i32
    %39, %40 = "builtin.unrealized_conversion_cast"() : () -> (tensor<4xi32>, complex<f64>)
    %41 = "arith.uitofp"(%38) : (i32) -> f32
    "affine.if"(%0, %0, %5) <{condition = #set}> ({
      %42 = "math.exp"(%41) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %43 = "math.powf"(%42, %20) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %44 = "complex.exp"(%40) <{fastmath = #arith.fastmath<none>}> : (complex<f64>) -> complex<f64>
      "affine.yield"() : () -> ()
    }, {
    }) : (index, index, index) -> ()
    %45 = "arith.fptosi"(%41) : (f32) -> i1
    %46, %47 = "scf.if"(%45) ({
      %48 = "scf.forall"(%5, %39) <{operandSegmentSizes = array<i32: 0, 1, 0, 1>, staticLowerBound = array<i64: 0, 0>, staticStep = array<i64: 1, 1>, staticUpperBound = array<i64: -9223372036854775808, 4>}> ({
      ^bb4(%49: index, %50: index, %51: tensor<4xi32>):
        %52 = "arith.constant"() <{value = 75 : index}> : () -> index
        %53 = "index.remu"(%49, %52) : (index, index) -> index
        %54 = "tensor.empty"(%50, %53) : (index, index) -> tensor<?x?x2xi8>
        %55 = "arith.fptosi"(%41) : (f32) -> i64
        %56 = "arith.index_castui"(%55) : (i64) -> index
        %57 = "tensor.empty"(%56, %0) : (index, index) -> tensor<?x?x2xi8>
        %58 = "linalg.map"(%54, %57, %54) ({
        ^bb5(%59: i8, %60: i8, %61: i8):
          %62 = "arith.addi"(%59, %60) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
          "linalg.yield"(%62) : (i8) -> ()
        }) : (tensor<?x?x2xi8>, tensor<?x?x2xi8>, tensor<?x?x2xi8>) -> tensor<?x?x2xi8>
        %63 = "bufferization.alloc_tensor"(%6) <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (index) -> tensor<?xi32>
        "scf.forall.in_parallel"() ({
          "tensor.parallel_insert_slice"(%63, %51, %50, %56) <{operandSegmentSizes = array<i32: 1, 1, 1, 1, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: -9223372036854775808>, static_strides = array<i64: 1>}> : (tensor<?xi32>, tensor<4xi32>, index, index) -> ()
        }) : () -> ()
      }) : (index, tensor<4xi32>) -> tensor<4xi32>
      "scf.yield"(%40, %38) : (complex<f64>, i32) -> ()
    }, {
      "affine.store"(%15, %2, %0) <{map = #map3}> : (f32, memref<2xf32>, index) -> ()
      %64 = "arith.fptosi"(%20) : (f32) -> i1
      %65 = "arith.ori"(%45, %64) : (i1, i1) -> i1
      "scf.yield"(%40, %38) : (complex<f64>, i32) -> ()
    }) : (i1) -> (complex<f64>, i32)
    %66 = "complex.exp"(%46) <{fastmath = #arith.fastmath<none>}> : (complex<f64>) -> complex<f64>
    %67 = "tensor.extract"(%33, %6) : (tensor<4xi32>, index) -> i32
    %68 = "linalg.map"(%22, %33, %21) ({
    ^bb6(%69: i32, %70: i32, %71: i32):
      %72 = "arith.ori"(%69, %70) : (i32, i32) -> i32
      "linalg.yield"(%72) : (i32) -> ()
    }) : (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %73 = "tensor.pad"(%68) <{operandSegmentSizes = array<i32: 1, 0, 0>, static_high = array<i64: 1>, static_low = array<i64: 0>}> ({
    ^bb7(%74: index):
      %75 = "complex.log"(%66) <{fastmath = #arith.fastmath<none>}> : (complex<f64>) -> complex<f64>
      %76 = "complex.log"(%75) <{fastmath = #arith.fastmath<none>}> : (complex<f64>) -> complex<f64>
      %77 = "complex.re"(%76) <{fastmath = #arith.fastmath<none>}> : (complex<f64>) -> f64
      %78 = "arith.fptoui"(%77) : (f64) -> i32
      %79 = "arith.muli"(%67, %78) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "tensor.yield"(%79) : (i32) -> ()
    }) : (tensor<4xi32>) -> tensor<5xi32>
    %80 = "bufferization.alloc_tensor"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> tensor<f32>
    %81 = "linalg.generic"(%73, %73, %80) <{indexing_maps = [#map, #map, #map4], iterator_types = [#linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb8(%82: i32, %83: i32, %84: f32):
      %85 = "arith.addi"(%47, %83) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %86 = "arith.divui"(%85, %82) : (i32, i32) -> i32
      %87 = "math.rsqrt"(%84) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %88 = "arith.remsi"(%86, %83) : (i32, i32) -> i32
      %89 = "arith.fptosi"(%87) : (f32) -> i32
      %90 = "arith.sitofp"(%88) : (i32) -> f32
      %91 = "arith.minimumf"(%7, %90) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %92 = "arith.sitofp"(%89) : (i32) -> f32
      %93 = "arith.mulf"(%91, %92) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%93) : (f32) -> ()
    }) : (tensor<5xi32>, tensor<5xi32>, tensor<f32>) -> tensor<f32>
    "func.return"(%47, %81) : (i32, tensor<f32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (index, f32, f32, memref<?xi32>, i32) -> (i32, vector<1xi16>, vector<8xi64>, tensor<3x?xf64>), sym_name = "func1", sym_visibility = "private"}> ({
  ^bb9(%94: index, %95: f32, %96: f32, %97: memref<?xi32>, %98: i32):
    %99 = "tensor.empty"(%94) : (index) -> tensor<3x?xf64>
    %100 = "arith.constant"() <{value = -90.947999999999993 : f64}> : () -> f64
    %101 = "arith.constant"() <{value = 0 : index}> : () -> index
    %102 = "tensor.insert"(%100, %99, %101, %94) : (f64, tensor<3x?xf64>, index, index) -> tensor<3x?xf64>
    %103 = "arith.constant"() <{value = dense<[[32767], [-1], [13], [0], [69], [101], [102], [1]]> : vector<8x1xi16>}> : () -> vector<8x1xi16>
    %104 = "vector.transpose"(%103) <{permutation = array<i64: 1, 0>}> : (vector<8x1xi16>) -> vector<1x8xi16>
    %105 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<16x2xi64>
    %106 = "memref.collapse_shape"(%105) <{reassociation = [[0, 1]]}> : (memref<16x2xi64>) -> memref<32xi64>
    %107 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<16x2xi64>
    %108 = "arith.fptosi"(%96) : (f32) -> i1
    "cf.cond_br"(%108, %107, %104)[^bb10, ^bb11] <{operandSegmentSizes = array<i32: 1, 0, 2>}> : (i1, memref<16x2xi64>, vector<1x8xi16>) -> ()
  ^bb10:
    %109 = "arith.constant"() <{value = 7 : i64}> : () -> i64
    "affine.store"(%109, %106, %94) <{map = #map5}> : (i64, memref<32xi64>, index) -> ()
    %110 = "arith.constant"() <{value = 80 : index}> : () -> index
    %111 = "arith.constant"() <{value = 110 : i32}> : () -> i32
    %112 = "vector.broadcast"(%111) : (i32) -> vector<4xi32>
    "vector.transfer_write"(%112, %97, %110) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = #map}> : (vector<4xi32>, memref<?xi32>, index) -> ()
    %113 = "builtin.unrealized_conversion_cast"() : () -> memref<32x3xi64>
    "linalg.broadcast"(%106, %113) <{dimensions = array<i64: 1>}> ({
    ^bb12(%114: i64, %115: i64):
      "linalg.yield"(%114) : (i64) -> ()
    }) : (memref<32xi64>, memref<32x3xi64>) -> ()
    "memref.store"(%98, %97, %101) : (i32, memref<?xi32>, index) -> ()
    %116 = "bufferization.alloc_tensor"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> tensor<4xf16>
    %117 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf32>
    %118 = "arith.constant"() <{value = 3 : i8}> : () -> i8
    %119 = "vector.broadcast"(%98) : (i32) -> vector<4x4xi32>
    %120, %121 = "func.call"(%110, %116, %117, %118, %119) <{callee = @func0}> : (index, tensor<4xf16>, memref<2xf32>, i8, vector<4x4xi32>) -> (i32, tensor<f32>)
    %122 = "arith.constant"() <{value = 82 : i64}> : () -> i64
    %123 = "arith.cmpi"(%120, %111) <{predicate = 6 : i64}> : (i32, i32) -> i1
    "cf.cond_br"(%123, %109, %122, %116)[^bb13, ^bb14] <{operandSegmentSizes = array<i32: 1, 0, 3>}> : (i1, i64, i64, tensor<4xf16>) -> ()
  ^bb13:
    %124 = "arith.constant"() <{value = 9223372036854775807 : i64}> : () -> i64
    %125 = "arith.cmpi"(%122, %124) <{predicate = 1 : i64}> : (i64, i64) -> i1
    %126 = "arith.constant"() <{value = 119 : i8}> : () -> i8
    %127 = "arith.select"(%125, %118, %126) : (i1, i8, i8) -> i8
    %128 = "arith.extui"(%127) : (i8) -> i64
    %129 = "arith.maxsi"(%124, %128) : (i64, i64) -> i64
    "cf.br"(%129, %109, %116)[^bb14] : (i64, i64, tensor<4xf16>) -> ()
  ^bb14(%130: i64, %131: i64, %132: tensor<4xf16>):
    %133, %134 = "scf.while"(%131, %130, %119) ({
    ^bb15(%135: i64, %136: i64, %137: vector<4x4xi32>):
      %138 = "index.minu"(%94, %101) : (index, index) -> index
      %139 = "arith.subi"(%136, %135) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      %140 = "arith.constant"() <{value = 27 : index}> : () -> index
      %141 = "vector.create_mask"(%138) : (index) -> vector<4xi1>
      %142 = "vector.broadcast"(%139) : (i64) -> vector<4xi64>
      "vector.maskedstore"(%106, %140, %141, %142) : (memref<32xi64>, index, vector<4xi1>, vector<4xi64>) -> ()
      %143 = "arith.cmpi"(%136, %122) <{predicate = 0 : i64}> : (i64, i64) -> i1
      %144 = "tensor.empty"() : () -> tensor<8x2xi32>
      "scf.condition"(%143, %144, %132) : (i1, tensor<8x2xi32>, tensor<4xf16>) -> ()
    }, {
    ^bb16(%145: tensor<8x2xi32>, %146: tensor<4xf16>):
      %147 = "arith.extui"(%118) : (i8) -> i32
      %148 = "arith.extsi"(%147) : (i32) -> i64
      %149 = "arith.addi"(%130, %148) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      "scf.yield"(%149, %109, %119) : (i64, i64, vector<4x4xi32>) -> ()
    }) : (i64, i64, vector<4x4xi32>) -> (tensor<8x2xi32>, tensor<4xf16>)
    "cf.br"(%105, %104)[^bb11] : (memref<16x2xi64>, vector<1x8xi16>) -> ()
  ^bb11(%150: memref<16x2xi64>, %151: vector<1x8xi16>):
    %152 = "arith.constant"() <{value = 1 : index}> : () -> index
    %153 = "tensor.insert"(%100, %99, %152, %101) : (f64, tensor<3x?xf64>, index, index) -> tensor<3x?xf64>
    %154 = "vector.bitcast"(%151) : (vector<1x8xi16>) -> vector<1x2xi64>
    %155 = "arith.subf"(%95, %96) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    %156 = "memref.alloca"(%152) <{operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?xi16, 3>
    %157 = "affine.load"(%156, %94) <{map = #map6}> : (memref<?xi16, 3>, index) -> i16
    %158 = "arith.truncf"(%102) : (tensor<3x?xf64>) -> tensor<3x?xf16>
    %159 = "scf.forall"(%153) <{operandSegmentSizes = array<i32: 0, 0, 0, 1>, staticLowerBound = array<i64: 0>, staticStep = array<i64: 1>, staticUpperBound = array<i64: 16>}> ({
    ^bb17(%160: index, %161: tensor<3x?xf64>):
      %162 = "arith.fptosi"(%155) : (f32) -> i64
      %163 = "vector.transfer_read"(%150, %160, %94, %162) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map7}> : (memref<16x2xi64>, index, index, i64) -> vector<3xi64>
      %164 = "vector.reduction"(%163) <{fastmath = #arith.fastmath<none>, kind = #vector.kind<minsi>}> : (vector<3xi64>) -> i64
      %165 = "arith.trunci"(%164) <{overflowFlags = #arith.overflow<none>}> : (i64) -> i16
      %166 = "arith.maxui"(%157, %165) : (i16, i16) -> i16
      %167 = "memref.cast"(%105) : (memref<16x2xi64>) -> memref<16x?xi64>
      %168 = "arith.constant"() <{value = dense<[5.896880e+01, -1.109380e+01, 0x7E00, 5.178130e+01]> : tensor<4xf16>}> : () -> tensor<4xf16>
      %169 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf32>
      %170 = "arith.constant"() <{value = 45 : i8}> : () -> i8
      %171 = "vector.broadcast"(%98) : (i32) -> vector<4x4xi32>
      %172, %173 = "func.call"(%152, %168, %169, %170, %171) <{callee = @func0}> : (index, tensor<4xf16>, memref<2xf32>, i8, vector<4x4xi32>) -> (i32, tensor<f32>)
      %174 = "arith.sitofp"(%166) : (i16) -> f32
      %175 = "vector.broadcast"(%174) : (f32) -> vector<2xf32>
      %176 = "arith.negf"(%175) <{fastmath = #arith.fastmath<none>}> : (vector<2xf32>) -> vector<2xf32>
      %177 = "vector.bitcast"(%176) : (vector<2xf32>) -> vector<1xf64>
      %178 = "arith.extf"(%158) : (tensor<3x?xf16>) -> tensor<3x?xf32>
      %179 = "vector.shape_cast"(%154) : (vector<1x2xi64>) -> vector<2xi64>
      %180 = "tensor.splat"(%100) : (f64) -> tensor<3x2xf64>
      "scf.forall.in_parallel"() ({
        "tensor.parallel_insert_slice"(%180, %161, %101) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808, 0>, static_sizes = array<i64: 3, 2>, static_strides = array<i64: 1, 1>}> : (tensor<3x2xf64>, tensor<3x?xf64>, index) -> ()
      }) : () -> ()
    }) : (tensor<3x?xf64>) -> tensor<3x?xf64>
    %181 = "arith.cmpi"(%101, %94) <{predicate = 5 : i64}> : (index, index) -> i1
    "scf.if"(%181) ({
      %182 = "memref.alloca"(%94, %152) <{operandSegmentSizes = array<i32: 2, 0>}> : (index, index) -> memref<8x?x?xi32>
      %183 = "affine.for"(%101, %182) <{lowerBoundMap = #map1, operandSegmentSizes = array<i32: 0, 1, 1>, step = 1 : index, upperBoundMap = #map2}> ({
      ^bb18(%184: index, %185: memref<8x?x?xi32>):
        %186 = "affine.load"(%185, %184) <{map = #map8}> : (memref<8x?x?xi32>, index) -> i32
        %187 = "arith.extsi"(%186) : (i32) -> i64
        %188 = "arith.constant"() <{value = 25 : index}> : () -> index
        %189 = "memref.atomic_rmw"(%187, %150, %94, %188) <{kind = 11 : i64}> : (i64, memref<16x2xi64>, index, index) -> i64
        "affine.yield"(%182) : (memref<8x?x?xi32>) -> ()
      }) : (index, memref<8x?x?xi32>) -> memref<8x?x?xi32>
      "scf.yield"() : () -> ()
    }, {
      %190 = "bufferization.alloc_tensor"(%94) <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (index) -> tensor<?x2xi64>
      %191 = "arith.index_castui"(%181) : (i1) -> index
      %192 = "bufferization.alloc_tensor"(%191) <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (index) -> tensor<?x2xi64>
      %193 = "arith.addi"(%190, %192) <{overflowFlags = #arith.overflow<none>}> : (tensor<?x2xi64>, tensor<?x2xi64>) -> tensor<?x2xi64>
      "scf.yield"() : () -> ()
    }) : (i1) -> ()
    %194 = "vector.broadcast"(%157) : (i16) -> vector<1xi16>
    %195 = "vector.multi_reduction"(%104, %194) <{kind = #vector.kind<maxui>, reduction_dims = array<i64: 1>}> : (vector<1x8xi16>, vector<1xi16>) -> vector<1xi16>
    %196 = "arith.constant"() <{value = 24 : i64}> : () -> i64
    "affine.store"(%196, %106, %152, %101) <{map = #map9}> : (i64, memref<32xi64>, index, index) -> ()
    %197 = "memref.atomic_rmw"(%98, %97, %101) <{kind = 11 : i64}> : (i32, memref<?xi32>, index) -> i32
    %198 = "arith.negf"(%159) <{fastmath = #arith.fastmath<none>}> : (tensor<3x?xf64>) -> tensor<3x?xf64>
    %199 = "vector.transfer_read"(%105, %94, %152, %196) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map7}> : (memref<16x2xi64>, index, index, i64) -> vector<8xi64>
    %200 = "arith.trunci"(%197) <{overflowFlags = #arith.overflow<none>}> : (i32) -> i8
    %201 = "arith.cmpf"(%198, %159) <{fastmath = #arith.fastmath<none>, predicate = 13 : i64}> : (tensor<3x?xf64>, tensor<3x?xf64>) -> tensor<3x?xi1>
    %202 = "arith.select"(%201, %198, %159) : (tensor<3x?xi1>, tensor<3x?xf64>, tensor<3x?xf64>) -> tensor<3x?xf64>
    %203 = "bufferization.alloc_tensor"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> tensor<4xf16>
    %204 = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf32>
    %205 = "vector.broadcast"(%98) : (i32) -> vector<4x4xi32>
    %206, %207 = "func.call"(%101, %203, %204, %200, %205) <{callee = @func0}> : (index, tensor<4xf16>, memref<2xf32>, i8, vector<4x4xi32>) -> (i32, tensor<f32>)
    %208 = "arith.divui"(%195, %194) : (vector<1xi16>, vector<1xi16>) -> vector<1xi16>
    %209 = "arith.constant"() <{value = dense<[53, 0, 92, 107, 107, 107, 1, 78]> : vector<8xi64>}> : () -> vector<8xi64>
    %210 = "arith.minui"(%199, %209) : (vector<8xi64>, vector<8xi64>) -> vector<8xi64>
    %211 = "arith.addi"(%206, %197) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %212 = "bufferization.alloc_tensor"(%94) <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (index) -> tensor<?x4xf64>
    %213 = "tensor.insert_slice"(%212, %202, %94, %101, %152) <{operandSegmentSizes = array<i32: 1, 1, 2, 1, 0>, static_offsets = array<i64: -9223372036854775808, -9223372036854775808>, static_sizes = array<i64: -9223372036854775808, 4>, static_strides = array<i64: 1, 1>}> : (tensor<?x4xf64>, tensor<3x?xf64>, index, index, index) -> tensor<3x?xf64>
    "func.return"(%211, %208, %210, %213) : (i32, vector<1xi16>, vector<8xi64>, tensor<3x?xf64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (index, tensor<4x4xi64>, i8, i16) -> (i64, vector<2xf32>, vector<16xi64>), sym_name = "func2"}> ({
  ^bb19(%214: index, %215: tensor<4x4xi64>, %216: i8, %217: i16):
    %218 = "arith.extsi"(%217) : (i16) -> i32
    %219 = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<i64, 3>
    %220 = "arith.extui"(%218) : (i32) -> i64
    "memref.store"(%220, %219) : (i64, memref<i64, 3>) -> ()
    %221 = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<3xi32, 1>
    %222 = "memref.subview"(%221, %214) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 3>, static_strides = array<i64: 1>}> : (memref<3xi32, 1>, index) -> memref<3xi32, strided<[1], offset: ?>, 1>
    %223 = "arith.uitofp"(%216) : (i8) -> f32
    %224 = "vector.broadcast"(%223) : (f32) -> vector<4x2xf32>
    %225 = "arith.constant"() <{value = dense<[[0x7F800000, -1.418900e+01], [-5.984800e+01, 4.100400e+01], [-4.088000e+01, 88.5279998], [-1.000000e+00, 6.067100e+01]]> : vector<4x2xf32>}> : () -> vector<4x2xf32>
    %226 = "vector.shuffle"(%224, %225) <{mask = array<i64: 0, 7, 2>}> : (vector<4x2xf32>, vector<4x2xf32>) -> vector<3x2xf32>
    %227 = "arith.constant"() <{value = 17 : index}> : () -> index
    %228 = "memref.alloc"(%227) <{operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?x8x8xi32>
    %229 = "arith.constant"() <{value = 0 : index}> : () -> index
    %230 = "memref.load"(%228, %229, %229, %227) : (memref<?x8x8xi32>, index, index, index) -> i32
    %231 = "tensor.dim"(%215, %229) : (tensor<4x4xi64>, index) -> index
    %232 = "arith.shrsi"(%230, %218) : (i32, i32) -> i32
    %233 = "arith.constant"() <{value = 2 : index}> : () -> index
    %234 = "arith.index_castui"(%232) : (i32) -> index
    %235 = "scf.parallel"(%229, %229, %231, %234, %233, %233, %232) <{operandSegmentSizes = array<i32: 2, 2, 2, 1>}> ({
    ^bb20(%236: index, %237: index):
      %238 = "memref.subview"(%228, %236, %237, %234) <{operandSegmentSizes = array<i32: 1, 2, 1, 0>, static_offsets = array<i64: -9223372036854775808, -9223372036854775808, 0>, static_sizes = array<i64: 4, 4, -9223372036854775808>, static_strides = array<i64: 1, 1, 1>}> : (memref<?x8x8xi32>, index, index, index) -> memref<4x4x?xi32, strided<[64, 8, 1], offset: ?>>
      %239 = "index.divu"(%231, %237) : (index, index) -> index
      %240 = "bufferization.alloc_tensor"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> tensor<3xi32>
      %241 = "memref.alloca"(%239) <{operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<4x4x?xi32>
      %242, %243 = "affine.for"(%227, %240, %241) <{lowerBoundMap = #map1, operandSegmentSizes = array<i32: 0, 1, 2>, step = 1 : index, upperBoundMap = #map2}> ({
      ^bb21(%244: index, %245: tensor<3xi32>, %246: memref<4x4x?xi32>):
        %247 = "math.ctpop"(%232) : (i32) -> i32
        %248 = "arith.uitofp"(%247) : (i32) -> f32
        %249 = "memref.alloca"(%239) <{operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?xi32>
        %250, %251, %252, %253 = "func.call"(%244, %223, %248, %249, %232) <{callee = @func1}> : (index, f32, f32, memref<?xi32>, i32) -> (i32, vector<1xi16>, vector<8xi64>, tensor<3x?xf64>)
        %254 = "tensor.empty"(%234) : (index) -> tensor<?x8xf64>
        %255 = "bufferization.alloc_tensor"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> tensor<3x8xf64>
        %256 = "linalg.matmul"(%253, %254, %255) <{indexing_maps = [#map10, #map11, #map12], operandSegmentSizes = array<i32: 2, 1>}> ({
        ^bb22(%257: f64, %258: f64, %259: f64):
          %260 = "arith.mulf"(%257, %258) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
          %261 = "arith.addf"(%259, %260) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
          "linalg.yield"(%261) : (f64) -> ()
        }) : (tensor<3x?xf64>, tensor<?x8xf64>, tensor<3x8xf64>) -> tensor<3x8xf64>
        %262 = "math.rsqrt"(%256) <{fastmath = #arith.fastmath<none>}> : (tensor<3x8xf64>) -> tensor<3x8xf64>
        %263 = "vector.broadcast"(%217) : (i16) -> vector<8xi16>
        %264 = "vector.outerproduct"(%251, %263) <{kind = #vector.kind<add>}> : (vector<1xi16>, vector<8xi16>) -> vector<1x8xi16>
        "vector.print"(%252) <{punctuation = #vector.punctuation<newline>}> : (vector<8xi64>) -> ()
        "func.call"(%250, %262, %264) <{callee = @ext16}> : (i32, tensor<3x8xf64>, vector<1x8xi16>) -> ()
        "affine.yield"(%245, %246) : (tensor<3xi32>, memref<4x4x?xi32>) -> ()
      }) : (index, tensor<3xi32>, memref<4x4x?xi32>) -> (tensor<3xi32>, memref<4x4x?xi32>)
      %265 = "linalg.map"(%242, %240, %242) ({
      ^bb23(%266: i32, %267: i32, %268: i32):
        %269 = "arith.addi"(%266, %267) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        "linalg.yield"(%269) : (i32) -> ()
      }) : (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
      %270 = "arith.constant"() <{value = 3 : index}> : () -> index
      %271 = "tensor.extract"(%215, %229, %270) : (tensor<4x4xi64>, index, index) -> i64
      %272 = "tensor.insert"(%218, %265, %229) : (i32, tensor<3xi32>, index) -> tensor<3xi32>
      %273 = "memref.dim"(%222, %229) : (memref<3xi32, strided<[1], offset: ?>, 1>, index) -> index
      %274 = "arith.cmpi"(%273, %227) <{predicate = 2 : i64}> : (index, index) -> i1
      %275 = "arith.select"(%274, %271, %220) : (i1, i64, i64) -> i64
      %276 = "tensor.empty"(%227) : (index) -> tensor<4x4x?xf32>
      %277 = "tensor.extract"(%276, %273, %270, %214) : (tensor<4x4x?xf32>, index, index, index) -> f32
      %278 = "scf.while"(%237, %273, %272) ({
      ^bb24(%279: index, %280: index, %281: tensor<3xi32>):
        %282 = "arith.subi"(%279, %280) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %283, %284 = "arith.mulsi_extended"(%275, %271) : (i64, i64) -> (i64, i64)
        "func.call"(%282, %283, %284) <{callee = @ext17}> : (index, i64, i64) -> ()
        "scf.condition"(%274, %243) : (i1, memref<4x4x?xi32>) -> ()
      }, {
      ^bb25(%285: memref<4x4x?xi32>):
        %286 = "tensor.splat"(%277) : (f32) -> tensor<16x4xf32>
        %287 = "arith.index_castui"(%232) : (i32) -> index
        %288 = "vector.transfer_write"(%226, %286, %231, %287) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 1, 2, 0>, permutation_map = #map13}> : (vector<3x2xf32>, tensor<16x4xf32>, index, index) -> tensor<16x4xf32>
        "func.call"(%288) <{callee = @ext18}> : (tensor<16x4xf32>) -> ()
        "scf.yield"(%233, %287, %265) : (index, index, tensor<3xi32>) -> ()
      }) : (index, index, tensor<3xi32>) -> memref<4x4x?xi32>
      %289 = "memref.load"(%238, %236, %229, %231) : (memref<4x4x?xi32, strided<[64, 8, 1], offset: ?>>, index, index, index) -> i32
      %290 = "arith.xori"(%232, %289) : (i32, i32) -> i32
      "func.call"(%278) <{callee = @ext19}> : (memref<4x4x?xi32>) -> ()
      "scf.reduce"(%290) ({
      ^bb26(%291: i32, %292: i32):
        %293 = "arith.muli"(%291, %292) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        "scf.reduce.return"(%293) : (i32) -> ()
      }) : (i32) -> ()
    }) : (index, index, index, index, index, index, i32) -> i32
    %294 = "vector.broadcast"(%223) : (f32) -> vector<2xf32>
    %295 = "vector.multi_reduction"(%224, %294) <{kind = #vector.kind<minnumf>, reduction_dims = array<i64: 0>}> : (vector<4x2xf32>, vector<2xf32>) -> vector<2xf32>
    %296 = "arith.constant"() <{value = dense<[[106, 16, -3, 78], [101, 14, 51, 40], [3, -2, -9223372036854775808, 74], [112, 51, 86, 1]]> : tensor<4x4xi64>}> : () -> tensor<4x4xi64>
    %297 = "linalg.transpose"(%215, %296) <{permutation = array<i64: 1, 0>}> ({
    ^bb27(%298: i64, %299: i64):
      "linalg.yield"(%298) : (i64) -> ()
    }) : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi64>
    %300 = "vector.constant_mask"() <{mask_dim_sizes = array<i64: 2>}> : () -> vector<3xi1>
    %301 = "vector.broadcast"(%235) : (i32) -> vector<3xi32>
    %302 = "vector.maskedload"(%228, %229, %227, %234, %300, %301) : (memref<?x8x8xi32>, index, index, index, vector<3xi1>, vector<3xi32>) -> vector<3xi32>
    %303 = "tensor.dim"(%297, %229) : (tensor<4x4xi64>, index) -> index
    %304 = "memref.load"(%222, %303) : (memref<3xi32, strided<[1], offset: ?>, 1>, index) -> i32
    %305 = "affine.parallel"(%227) <{lowerBoundsGroups = dense<1> : tensor<1xi32>, lowerBoundsMap = #map1, reductions = [13], steps = [1], upperBoundsGroups = dense<1> : tensor<1xi32>, upperBoundsMap = #map2}> ({
    ^bb28(%306: index):
      %307 = "arith.constant"() <{value = 39 : index}> : () -> index
      %308 = "tensor.insert"(%220, %296, %307, %306) : (i64, tensor<4x4xi64>, index, index) -> tensor<4x4xi64>
      %309 = "arith.shrui"(%304, %218) : (i32, i32) -> i32
      %310 = "arith.constant"() <{value = dense<[2147483647, 2147483647, 57, 78]> : vector<4xi32>}> : () -> vector<4xi32>
      %311 = "vector.outerproduct"(%302, %310) <{kind = #vector.kind<add>}> : (vector<3xi32>, vector<4xi32>) -> vector<3x4xi32>
      %312 = "arith.index_castui"(%231) : (index) -> i32
      %313 = "affine.load"(%228, %306) <{map = #map14}> : (memref<?x8x8xi32>, index) -> i32
      %314 = "arith.index_castui"(%303) : (index) -> i32
      %315 = "arith.minui"(%312, %314) : (i32, i32) -> i32
      %316 = "arith.trunci"(%315) <{overflowFlags = #arith.overflow<none>}> : (i32) -> i1
      %317 = "arith.constant"() <{value = 2147483647 : i32}> : () -> i32
      "memref.store"(%317, %222, %233) : (i32, memref<3xi32, strided<[1], offset: ?>, 1>, index) -> ()
      %318 = "arith.trunci"(%313) <{overflowFlags = #arith.overflow<none>}> : (i32) -> i1
      %319 = "arith.xori"(%316, %318) : (i1, i1) -> i1
      %320 = "memref.cast"(%221) : (memref<3xi32, 1>) -> memref<?xi32, 1>
      %321 = "vector.extract"(%311) <{static_position = array<i64: 1, 0>}> : (vector<3x4xi32>) -> i32
      %322 = "arith.extui"(%321) : (i32) -> i64
      %323 = "arith.addi"(%220, %322) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      %324 = "arith.extui"(%319) : (i1) -> i64
      %325 = "arith.ori"(%323, %324) : (i64, i64) -> i64
      %326 = "memref.load"(%320, %233) : (memref<?xi32, 1>, index) -> i32
      %327 = "arith.extui"(%326) : (i32) -> i64
      %328 = "arith.ori"(%325, %327) : (i64, i64) -> i64
      "func.call"(%308) <{callee = @ext20}> : (tensor<4x4xi64>) -> ()
      "affine.yield"(%328) : (i64) -> ()
    }) : (index) -> i64
    %329 = "index.add"(%214, %233) : (index, index) -> index
    %330 = "arith.constant"() <{value = 1 : index}> : () -> index
    %331 = "vector.transfer_read"(%296, %329, %330, %305) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map7}> : (tensor<4x4xi64>, index, index, i64) -> vector<16xi64>
    %332 = "arith.index_cast"(%227) : (index) -> i64
    %333, %334 = "arith.addui_extended"(%305, %332) : (i64, i64) -> (i64, i1)
    %335 = "affine.load"(%219) <{map = #map15}> : (memref<i64, 3>) -> i64
    %336 = "arith.trunci"(%333) <{overflowFlags = #arith.overflow<none>}> : (i64) -> i1
    %337 = "arith.ori"(%334, %336) : (i1, i1) -> i1
    "cf.cond_br"(%337, %337, %336)[^bb29, ^bb30] <{operandSegmentSizes = array<i32: 1, 0, 2>}> : (i1, i1, i1) -> ()
  ^bb29:
    %338 = "arith.trunci"(%215) <{overflowFlags = #arith.overflow<none>}> : (tensor<4x4xi64>) -> tensor<4x4xi1>
    %339 = "linalg.transpose"(%338, %338) <{permutation = array<i64: 0, 1>}> ({
    ^bb31(%340: i1, %341: i1):
      "linalg.yield"(%340) : (i1) -> ()
    }) : (tensor<4x4xi1>, tensor<4x4xi1>) -> tensor<4x4xi1>
    %342 = "bufferization.alloc_tensor"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> tensor<4x4xi1>
    %343 = "tensor.concat"(%339, %338, %342) <{dim = 0 : i64}> : (tensor<4x4xi1>, tensor<4x4xi1>, tensor<4x4xi1>) -> tensor<12x4xi1>
    %344 = "math.cttz"(%335) : (i64) -> i64
    %345 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<i64, 3>
    "memref.copy"(%219, %345) : (memref<i64, 3>, memref<i64, 3>) -> ()
    %346 = "arith.constant"() <{value = 38 : index}> : () -> index
    %347 = "tensor.extract"(%343, %346, %330) : (tensor<12x4xi1>, index, index) -> i1
    %348 = "arith.index_castui"(%347) : (i1) -> index
    %349 = "arith.xori"(%229, %348) : (index, index) -> index
    %350 = "arith.index_cast"(%344) : (i64) -> index
    %351 = "arith.xori"(%349, %350) : (index, index) -> index
    "cf.br"(%351, %233)[^bb32] : (index, index) -> ()
  ^bb30(%352: i1, %353: i1):
    %354 = "arith.sitofp"(%353) : (i1) -> f64
    %355 = "arith.fptosi"(%354) : (f64) -> i64
    %356 = "arith.index_castui"(%355) : (i64) -> index
    %357 = "arith.muli"(%330, %356) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    "cf.br"(%357, %229)[^bb32] : (index, index) -> ()
  ^bb32(%358: index, %359: index):
    "func.return"(%335, %295, %331) : (i64, vector<2xf32>, vector<16xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (index, vector<8xf32>, vector<2x2xf32>, memref<4x3xi16, 3>) -> (f64, vector<8xf32>, f64, index), sym_name = "main"}> ({
  ^bb33(%360: index, %361: vector<8xf32>, %362: vector<2x2xf32>, %363: memref<4x3xi16, 3>):
    %364 = "arith.constant"() <{value = dense<-1> : tensor<16x3xindex>}> : () -> tensor<16x3xindex>
    %365 = "tensor.cast"(%364) : (tensor<16x3xindex>) -> tensor<16x?xindex>
    %366 = "arith.constant"() <{value = 3 : index}> : () -> index
    %367 = "index.sub"(%360, %366) : (index, index) -> index
    %368 = "arith.constant"() <{value = 0 : index}> : () -> index
    %369 = "arith.constant"() <{value = 1 : index}> : () -> index
    %370 = "arith.index_cast"(%367) : (index) -> i16
    %371 = "vector.broadcast"(%370) : (i16) -> vector<4xi16>
    "vector.transfer_write"(%371, %363, %368, %369) <{in_bounds = [true], operandSegmentSizes = array<i32: 1, 1, 2, 0>, permutation_map = #map7}> : (vector<4xi16>, memref<4x3xi16, 3>, index, index) -> ()
    %372 = "memref.subview"(%363, %367) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808, 0>, static_sizes = array<i64: 4, 2>, static_strides = array<i64: 1, 1>}> : (memref<4x3xi16, 3>, index) -> memref<4x2xi16, strided<[3, 1], offset: ?>, 3>
    "memref.store"(%370, %372, %369, %368) : (i16, memref<4x2xi16, strided<[3, 1], offset: ?>, 3>, index, index) -> ()
    %373, %374, %375 = "scf.execute_region"() ({
      %376 = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2x4xi16, 3>
      %377 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4x4xi16, 3>
      "linalg.matmul"(%372, %376, %377) <{indexing_maps = [#map10, #map11, #map12], operandSegmentSizes = array<i32: 2, 1>}> ({
      ^bb34(%378: i16, %379: i16, %380: i16):
        %381 = "arith.muli"(%378, %379) <{overflowFlags = #arith.overflow<none>}> : (i16, i16) -> i16
        %382 = "arith.addi"(%380, %381) <{overflowFlags = #arith.overflow<none>}> : (i16, i16) -> i16
        "linalg.yield"(%382) : (i16) -> ()
      }) : (memref<4x2xi16, strided<[3, 1], offset: ?>, 3>, memref<2x4xi16, 3>, memref<4x4xi16, 3>) -> ()
      %383 = "arith.ceildivui"(%368, %367) : (index, index) -> index
      %384 = "bufferization.alloc_tensor"(%383) <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (index) -> tensor<16x?xindex>
      %385 = "arith.maxui"(%365, %384) : (tensor<16x?xindex>, tensor<16x?xindex>) -> tensor<16x?xindex>
      %386 = "memref.atomic_rmw"(%370, %372, %369, %383) <{kind = 6 : i64}> : (i16, memref<4x2xi16, strided<[3, 1], offset: ?>, 3>, index, index) -> i16
      %387 = "arith.sitofp"(%386) : (i16) -> f32
      %388, %389 = "affine.if"(%369, %367) <{condition = #set1}> ({
        %390 = "index.minu"(%383, %369) : (index, index) -> index
        %391 = "arith.index_castui"(%390) : (index) -> i64
        %392 = "arith.sitofp"(%391) : (i64) -> f32
        "affine.yield"(%387, %392) : (f32, f32) -> ()
      }, {
        %393 = "vector.constant_mask"() <{mask_dim_sizes = array<i64: 4>}> : () -> vector<4xi1>
        %394 = "vector.maskedload"(%363, %368, %369, %393, %371) : (memref<4x3xi16, 3>, index, index, vector<4xi1>, vector<4xi16>) -> vector<4xi16>
        %395 = "arith.constant"() <{value = 79.6569976 : f32}> : () -> f32
        "func.call"(%394) <{callee = @ext21}> : (vector<4xi16>) -> ()
        "affine.yield"(%387, %395) : (f32, f32) -> ()
      }) : (index, index) -> (f32, f32)
      %396 = "vector.broadcast"(%389) : (f32) -> vector<2x2xf32>
      "func.call"(%385, %388) <{callee = @ext22}> : (tensor<16x?xindex>, f32) -> ()
      "scf.yield"(%362, %396, %363) : (vector<2x2xf32>, vector<2x2xf32>, memref<4x3xi16, 3>) -> ()
    }) : () -> (vector<2x2xf32>, vector<2x2xf32>, memref<4x3xi16, 3>)
    %397 = "tensor.collapse_shape"(%364) <{reassociation = [[0, 1]]}> : (tensor<16x3xindex>) -> tensor<48xindex>
    %398 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4xf64>
    %399, %400 = "scf.while"(%398, %366) ({
    ^bb35(%401: memref<4xf64>, %402: index):
      %403 = "index.remu"(%402, %366) : (index, index) -> index
      %404 = "arith.shli"(%403, %402) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %405 = "arith.index_castui"(%404) : (index) -> i8
      %406 = "arith.trunci"(%370) <{overflowFlags = #arith.overflow<none>}> : (i16) -> i8
      %407 = "arith.cmpi"(%405, %406) <{predicate = 1 : i64}> : (i8, i8) -> i1
      %408 = "arith.select"(%407, %367, %404) : (i1, index, index) -> index
      %409 = "arith.constant"() <{value = dense<[[1, 50, 91, 37], [-9223372036854775808, 79, 81, 94], [-9223372036854775808, 58, 108, 25], [64, 76, 109, 61]]> : tensor<4x4xi64>}> : () -> tensor<4x4xi64>
      %410, %411, %412 = "func.call"(%408, %409, %406, %370) <{callee = @func2}> : (index, tensor<4x4xi64>, i8, i16) -> (i64, vector<2xf32>, vector<16xi64>)
      %413 = "arith.index_cast"(%403) : (index) -> i64
      %414 = "arith.cmpi"(%410, %413) <{predicate = 1 : i64}> : (i64, i64) -> i1
      "vector.print"(%411) <{punctuation = #vector.punctuation<newline>}> : (vector<2xf32>) -> ()
      "func.call"(%412) <{callee = @ext23}> : (vector<16xi64>) -> ()
      "scf.condition"(%414, %402, %375) : (i1, index, memref<4x3xi16, 3>) -> ()
    }, {
    ^bb36(%415: index, %416: memref<4x3xi16, 3>):
      %417 = "arith.cmpi"(%415, %367) <{predicate = 1 : i64}> : (index, index) -> i1
      %418 = "arith.constant"() <{value = 99 : i16}> : () -> i16
      %419 = "arith.select"(%417, %370, %418) : (i1, i16, i16) -> i16
      %420 = "arith.index_cast"(%419) : (i16) -> index
      %421 = "arith.maxsi"(%369, %420) : (index, index) -> index
      "scf.yield"(%398, %421) : (memref<4xf64>, index) -> ()
    }) : (memref<4xf64>, index) -> (index, memref<4x3xi16, 3>)
    %422 = "arith.index_castui"(%368) : (index) -> i64
    %423 = "arith.uitofp"(%422) : (i64) -> f32
    %424 = "memref.alloca"(%360) <{operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?xi32>
    %425 = "arith.index_castui"(%369) : (index) -> i32
    %426, %427, %428, %429 = "func.call"(%399, %423, %423, %424, %425) <{callee = @func1}> : (index, f32, f32, memref<?xi32>, i32) -> (i32, vector<1xi16>, vector<8xi64>, tensor<3x?xf64>)
    %430 = "tensor.extract_slice"(%429, %360) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808, 0>, static_sizes = array<i64: 3, 8>, static_strides = array<i64: 1, 1>}> : (tensor<3x?xf64>, index) -> tensor<3x8xf64>
    %431 = "tensor.extract"(%430, %399, %369) : (tensor<3x8xf64>, index, index) -> f64
    %432, %433 = "arith.mului_extended"(%426, %425) : (i32, i32) -> (i32, i32)
    %434 = "memref.dim"(%400, %369) : (memref<4x3xi16, 3>, index) -> index
    %435 = "arith.index_castui"(%433) : (i32) -> index
    %436 = "arith.constant"() <{value = dense<9223372036854775807> : tensor<4xindex>}> : () -> tensor<4xindex>
    %437 = "tensor.insert_slice"(%436, %397, %435) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 4>, static_strides = array<i64: 1>}> : (tensor<4xindex>, tensor<48xindex>, index) -> tensor<48xindex>
    %438 = "arith.constant"() <{value = -5.608100e+01 : f64}> : () -> f64
    %439 = "arith.cmpf"(%431, %438) <{fastmath = #arith.fastmath<none>, predicate = 4 : i64}> : (f64, f64) -> i1
    %440 = "arith.select"(%439, %434, %360) : (i1, index, index) -> index
    %441 = "tensor.splat"(%440) : (index) -> tensor<48x4xindex>
    %442 = "linalg.broadcast"(%437, %441) <{dimensions = array<i64: 1>}> ({
    ^bb37(%443: index, %444: index):
      "linalg.yield"(%443) : (index) -> ()
    }) : (tensor<48xindex>, tensor<48x4xindex>) -> tensor<48x4xindex>
    %445 = "arith.cmpi"(%432, %425) <{predicate = 0 : i64}> : (i32, i32) -> i1
    %446 = "arith.select"(%445, %435, %367) : (i1, index, index) -> index
    "cf.br"(%442, %441, %446)[^bb38] : (tensor<48x4xindex>, tensor<48x4xindex>, index) -> ()
  ^bb38(%447: tensor<48x4xindex>, %448: tensor<48x4xindex>, %449: index):
    %450 = "arith.index_castui"(%426) : (i32) -> index
    %451 = "arith.cmpi"(%449, %450) <{predicate = 5 : i64}> : (index, index) -> i1
    "cf.cond_br"(%451)[^bb39, ^bb40] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
  ^bb39:
    %452 = "vector.reduction"(%428) <{fastmath = #arith.fastmath<none>, kind = #vector.kind<or>}> : (vector<8xi64>) -> i64
    %453 = "linalg.map"(%447, %448, %448) ({
    ^bb41(%454: index, %455: index, %456: index):
      %457 = "arith.muli"(%454, %455) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "linalg.yield"(%457) : (index) -> ()
    }) : (tensor<48x4xindex>, tensor<48x4xindex>, tensor<48x4xindex>) -> tensor<48x4xindex>
    %458 = "tensor.empty"(%450) : (index) -> tensor<?x4xi32>
    %459, %460 = "scf.while"(%423, %431, %458) ({
    ^bb42(%461: f32, %462: f64, %463: tensor<?x4xi32>):
      %464 = "arith.constant"() <{value = 35 : index}> : () -> index
      %465 = "arith.uitofp"(%452) : (i64) -> f64
      %466 = "vector.transfer_read"(%398, %464, %465) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = #map}> : (memref<4xf64>, index, f64) -> vector<4xf64>
      %467 = "arith.cmpf"(%461, %423) <{fastmath = #arith.fastmath<none>, predicate = 1 : i64}> : (f32, f32) -> i1
      "func.call"(%466) <{callee = @ext24}> : (vector<4xf64>) -> ()
      "scf.condition"(%467, %435, %422) : (i1, index, i64) -> ()
    }, {
    ^bb43(%468: index, %469: i64):
      %470 = "index.shru"(%468, %369) : (index, index) -> index
      %471 = "arith.index_castui"(%470) : (index) -> i64
      %472 = "arith.uitofp"(%471) : (i64) -> f32
      %473 = "arith.addf"(%423, %472) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "scf.yield"(%473, %431, %458) : (f32, f64, tensor<?x4xi32>) -> ()
    }) : (f32, f64, tensor<?x4xi32>) -> (index, i64)
    %474 = "tensor.splat"(%460) : (i64) -> tensor<4x4xi64>
    %475 = "arith.extsi"(%445) : (i1) -> i8
    %476, %477, %478 = "func.call"(%459, %474, %475, %370) <{callee = @func2}> : (index, tensor<4x4xi64>, i8, i16) -> (i64, vector<2xf32>, vector<16xi64>)
    %479 = "arith.constant"() <{value = -1 : index}> : () -> index
    %480 = "arith.index_castui"(%476) : (i64) -> index
    %481 = "arith.maxsi"(%479, %480) : (index, index) -> index
    "func.call"(%477, %478) <{callee = @ext25}> : (vector<2xf32>, vector<16xi64>) -> ()
    "cf.br"(%453, %441, %481)[^bb38] : (tensor<48x4xindex>, tensor<48x4xindex>, index) -> ()
  ^bb40:
    %482 = "vector.broadcast"(%423) : (f32) -> vector<2xf32>
    %483 = "vector.multi_reduction"(%374, %482) <{kind = #vector.kind<maximumf>, reduction_dims = array<i64: 0>}> : (vector<2x2xf32>, vector<2xf32>) -> vector<2xf32>
    %484 = "arith.floordivsi"(%440, %360) : (index, index) -> index
    %485 = "tensor.dim"(%365, %369) : (tensor<16x?xindex>, index) -> index
    "affine.store"(%370, %372, %484, %446) <{map = #map16}> : (i16, memref<4x2xi16, strided<[3, 1], offset: ?>, 3>, index, index) -> ()
    %486 = "affine.vector_load"(%375, %366, %446, %367) <{map = #map17}> : (memref<4x3xi16, 3>, index, index, index) -> vector<4xi16>
    %487 = "arith.constant"() <{value = dense<[-0.000000e+00, 0x7FC00000, -7.139900e+01, -5.622700e+01, 93.447998, -3.190600e+01, 7.100700e+01, -9.219000e+01]> : vector<8xf32>}> : () -> vector<8xf32>
    %488 = "arith.cmpf"(%361, %487) <{fastmath = #arith.fastmath<none>, predicate = 11 : i64}> : (vector<8xf32>, vector<8xf32>) -> vector<8xi1>
    %489 = "arith.select"(%488, %361, %487) : (vector<8xi1>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %490 = "memref.dim"(%375, %369) : (memref<4x3xi16, 3>, index) -> index
    %491 = "arith.constant"() <{value = 2 : index}> : () -> index
    %492 = "memref.load"(%398, %491) : (memref<4xf64>, index) -> f64
    %493 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf64>
    "memref.store"(%492, %493, %490) : (f64, memref<2xf64>, index) -> ()
    %494 = "memref.realloc"(%493, %446) : (memref<2xf64>, index) -> memref<?xf64>
    %495 = "memref.load"(%494, %368) : (memref<?xf64>, index) -> f64
    "memref.dealloc"(%494) : (memref<?xf64>) -> ()
    %496 = "math.floor"(%495) <{fastmath = #arith.fastmath<none>}> : (f64) -> f64
    %497 = "tensor.extract"(%397, %399) : (tensor<48xindex>, index) -> index
    "vector.print"(%427) <{punctuation = #vector.punctuation<newline>}> : (vector<1xi16>) -> ()
    %498 = "vector.extract"(%486) <{static_position = array<i64: 2>}> : (vector<4xi16>) -> i16
    %499 = "arith.uitofp"(%498) : (i16) -> f64
    %500 = "arith.mulf"(%492, %499) <{fastmath = #arith.fastmath<none>}> : (f64, f64) -> f64
    "func.call"(%483) <{callee = @ext26}> : (vector<2xf32>) -> ()
    "func.return"(%500, %489, %496, %497) : (f64, vector<8xf32>, f64, index) -> ()
  }) : () -> ()
}) : () -> ()
