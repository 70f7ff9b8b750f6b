//! Which frames say something about a bug.

use regex::Regex;

use super::frame::{Frame, RawFrame};
use crate::support::file_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// Where the pass manager or `main` calls in. From here on, stacks differ by threading and nesting alone.
    Boundary,
    /// Walks, callbacks and the like, which come and go with inlining and with the depth of the IR.
    Plumbing,
    /// Where a bad value happens to be touched first. It tops unrelated bugs.
    Accessor,
    /// Runs the code of many dialects, so it tells only what sort of thing failed.
    Driver,
    Telling,
}

/// What the user can change about matching.
#[derive(Clone, Debug)]
pub struct Rules {
    pub ignored: Vec<Regex>,
    /// How many frames that say something make up a fingerprint.
    pub depth: usize,
}

impl Default for Rules {
    fn default() -> Self {
        Self { ignored: Vec::new(), depth: 3 }
    }
}

/// Each list holds the beginnings of normalized names.
const BOUNDARIES: &[&str] = &[
    "mlir::detail::OpToOpPassAdaptor::",
    "mlir::PassManager::run",
    "mlir::OpPassManager::run",
    "mlir::Pass::run",
    "mlir::MlirOptMain",
    "performActions",
    "llvm::StdThreadPool::",
    "llvm::ThreadPool::",
    "__libc_start",
    "mlirPassManagerRun",
    "_PyEval_",
    "_PyObject_",
    "PyObject_",
];

const PLUMBING: &[&str] = &[
    "std::",
    "__gnu_cxx::",
    "__gthread_",
    "llvm::sys::Smart",
    "llvm::sys::RWMutex",
    "llvm::function_ref",
    "llvm::unique_function",
    "llvm::detail::UniqueFunctionBase",
    "mlir::detail::walk",
    "mlir::failableParallelFor",
    "mlir::parallelFor",
    "mlir::Op::",
    "mlir::op_definition_impl::",
    "mlir::RegisteredOperationName::Model",
    "mlir::OperationName::foldHook",
    "mlir::detail::OpOrInterfaceRewritePatternBase",
    "mlir::OpConversionPattern::",
    "mlir::ConvertOpToLLVMPattern::",
    "mlir::MLIRContext::executeAction",
    "mlir::tracing::",
    "llvm::all_of",
    "llvm::any_of",
    "llvm::none_of",
    "llvm::for_each",
    "llvm::find_if",
    "llvm::thread::",
    "llvm::CrashRecoveryContext",
    "llvm::failed",
    "llvm::succeeded",
    "llvm::LogicalResult::",
    "mlir::failed",
    "mlir::LogicalResult::",
    "llvm::TypeSwitch",
    "operator new",
    "operator delete",
];

const ACCESSORS: &[&str] = &[
    "mlir::Attribute::",
    "mlir::Type::",
    "mlir::Value::",
    "mlir::AffineExpr::get",
    "mlir::AffineMap::get",
    "mlir::Location::",
    "mlir::OpState::get",
    "mlir::OpOperand::",
    "mlir::IROperand::",
    "mlir::IRObjectWithUseList::",
    "mlir::detail::IROperandBase::",
    "mlir::detail::ValueImpl::",
    "mlir::detail::OpResultImpl::",
    "mlir::detail::OperandStorage::",
    "mlir::detail::Interface",
    "mlir::OpInterface::",
    "mlir::Operation::get",
    "mlir::Operation::has",
    "mlir::Operation::create",
    "mlir::OperationName::",
    "mlir::OpBuilder::create",
    "mlir::Block::get",
    "mlir::Region::get",
    "mlir::NamedAttr",
    "mlir::ValueRange::",
    "mlir::TypeRange::",
    "mlir::OperandRange::",
    "mlir::ResultRange::",
    "mlir::ShapedType::",
    "mlir::StorageUniquer::",
    "mlir::TypeID::",
    "llvm::cast",
    "llvm::dyn_cast",
    "llvm::isa",
    "llvm::Cast",
    "llvm::DefaultDoCast",
    "llvm::ConstStrippingForwardingCast",
    "llvm::SmallVector",
    "llvm::SmallPtrSet",
    "llvm::ArrayRef",
    "llvm::MutableArrayRef",
    "llvm::StringRef",
    "llvm::StringMap",
    "llvm::DenseMap",
    "llvm::APInt::",
    "llvm::APFloat::",
    "llvm::TypeSize::",
    "llvm::PointerIntPair",
    "llvm::PointerUnion",
    "llvm::ilist",
    "llvm::iplist",
    "llvm::simple_ilist",
    "llvm::detail::",
];

const DRIVERS: &[&str] = &[
    "mlir::PatternApplicator::",
    "mlir::applyPatterns",
    "mlir::applyOpPatterns",
    "mlir::applyPartialConversion",
    "mlir::applyFullConversion",
    "applyConversion",
    "GreedyPatternRewriteDriver::",
    "RegionPatternRewriteDriver::",
    "OperationLegalizer::",
    "OperationConverter::",
    "mlir::OperationConverter::",
    "mlir::ConversionPattern::",
    "mlir::TypeConverter::convertType",
    "mlir::TypeConverter::isLegal",
    "mlir::ConversionTarget::isLegal",
    "mlir::Operation::fold",
    "mlir::OpBuilder::tryFold",
    "mlir::OperationFolder::",
    "mlir::verify",
    "OperationVerifier::",
    "OperationParser::",
    "CustomOpAsmParser::parse",
    "TopLevelOperationParser::",
    "mlir::parseSource",
    "mlir::parseAsmSource",
    "mlir::DataFlowSolver::",
    "mlir::function_interface_impl::parse",
    "mlir::func::FuncOp::parse",
    "mlir::ModuleOp::parse",
];

impl Rules {
    pub fn weight(&self, frame: &Frame) -> Weight {
        if !self.ignored.is_empty() && self.ignored.iter().any(|pattern| pattern.is_match(&frame.to_string())) {
            return Weight::Plumbing;
        }
        let Some(name) = frame.name() else { return Weight::Telling };
        let (scope, member) = name.rsplit_once("::").unwrap_or(("", name));
        let is_in = |list: &[&str]| list.iter().any(|start| name.starts_with(start));
        let is_value_class = ["Attr", "Type", "AttrInterface", "TypeInterface"].iter().any(|end| scope.ends_with(end));
        if is_in(BOUNDARIES) || matches!(name, "main" | "_start" | "start") {
            Weight::Boundary
        } else if is_in(PLUMBING) || member == "walk" || scope.ends_with("InterfaceTraits::Model") {
            Weight::Plumbing
        } else if is_in(ACCESSORS)
            || member == "classof"
            || (is_value_class && ["get", "is", "has"].iter().any(|verb| member.starts_with(verb)))
        {
            Weight::Accessor
        } else if is_in(DRIVERS) {
            Weight::Driver
        } else {
            Weight::Telling
        }
    }
}

/// Functions that report a failure. They and all that they call are not part of it.
const REPORTERS: &[&str] = &[
    "llvm::sys::PrintStackTrace",
    "llvm::sys::RunSignalHandlers",
    "llvm::sys::CleanupOnSignal",
    "PrintStackTraceSignalHandler",
    "SignalHandler",
    "CrashRecoverySignalHandler",
    "HandleAbort",
    "__restore_rt",
    "_sigtramp",
    "__kernel_rt_sigreturn",
    "__assert_fail",
    "__assert_rtn",
    "_wassert",
    "llvm::report_fatal_error",
    "llvm::report_bad_alloc_error",
    "llvm::reportFatal",
    "llvm::llvm_unreachable_internal",
    "__cxa_throw",
    "__cxa_rethrow",
    "__cxa_pure_virtual",
    "std::terminate",
    "std::__throw_",
    "std::__glibcxx_assert_fail",
    "__run_exit_handlers",
    "__stack_chk_fail",
    "malloc_printerr",
    "absl::logging_internal::",
    "absl::log_internal::",
    "google::LogMessage",
    "google::FailureSignalHandler",
    "absl::AbslFailureSignalHandler",
];

fn without_libc_prefix(name: &str) -> &str {
    name.trim_start_matches("__GI_").trim_start_matches("__libc_").trim_start_matches('_')
}

pub fn is_reporter(name: &str) -> bool {
    REPORTERS.iter().any(|start| name.trim_start_matches("__GI_").starts_with(start))
        || matches!(without_libc_prefix(name), "abort" | "raise" | "gsignal" | "exit")
}

/// The C and C++ runtimes, the sanitizers and our own preloaded library.
pub fn is_runtime(raw: &RawFrame, name: Option<&str>) -> bool {
    const MODULES: [&str; 19] = [
        "libc.so",
        "libc-2",
        "libpthread",
        "libstdc++",
        "libc++",
        "libgcc_s",
        "ld-linux",
        "linux-vdso",
        "libsystem_",
        "libdyld",
        "dyld",
        "libasan",
        "libtsan",
        "libubsan",
        "libclang_rt",
        "vgpreload",
        "ucrtbase",
        "ntdll",
        "libmlir_crash_probe",
    ];
    const SOURCES: [&str; 10] = [
        "glibc",
        "sysdeps/",
        "./nptl/",
        "./stdlib/",
        "./malloc/",
        "./assert/",
        "./intl/",
        "libsanitizer/",
        "compiler-rt/",
        "vg_replace",
    ];
    const FUNCTIONS: [&str; 16] = [
        "pthread_",
        "futex_",
        "lll_",
        "psynch_",
        "interceptor_",
        "asan",
        "tsan",
        "ubsan",
        "sanitizer",
        "int_free",
        "int_malloc",
        "memcpy",
        "memmove",
        "memset",
        "memcmp",
        "strlen",
    ];
    let is_runtime_function = |name: &str| {
        let name = without_libc_prefix(name);
        // `memcpy_avx_unaligned` is the C library's; `memcpyRewire` and `sanitizerPass` are not.
        let is_variant = |start: &&str| {
            name.strip_prefix(start).is_some_and(|rest| start.ends_with('_') || !rest.starts_with(char::is_alphabetic))
        };
        FUNCTIONS.iter().any(is_variant)
            || matches!(
                name,
                "free" | "cfree" | "malloc" | "realloc" | "calloc" | "syscall" | "start_thread" | "clone" | "clone3"
            )
    };
    MODULES.iter().any(|start| file_name(&raw.module).starts_with(start))
        || SOURCES.iter().any(|part| raw.source.contains(part))
        || name.is_some_and(is_runtime_function)
}
