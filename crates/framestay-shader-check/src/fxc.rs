//! What Direct3D's older compiler refuses. A build from source falls back on it where there is neither Vulkan nor DXC.

use naga::valid::FunctionInfo;
use naga::{Expression, Function, Module, Statement, TypeInner};

/// Panics if FXC would refuse a kernel.
pub fn check_for_fxc(source: &str) {
    let (module, info) = crate::parse(source);
    let functions = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let main = (&module.entry_points[0].function, info.get_entry_point(0));
    for (function, info) in functions.chain([main]) {
        let is_refused = stores_into_a_vector(&function.body, function, info, &module);
        assert!(!is_refused, "{:?} stores to a vector at a variable index", function.name);
    }
}

/// Whether a block stores to a vector at a variable index, which FXC refuses with its error X3500.
fn stores_into_a_vector(
    block: &[Statement],
    function: &Function,
    info: &FunctionInfo,
    module: &Module,
) -> bool {
    let within = |block: &[Statement]| stores_into_a_vector(block, function, info, module);
    block.iter().any(|statement| match statement {
        Statement::Store { pointer, .. } => {
            let Expression::Access { base, .. } = function.expressions[*pointer] else {
                return false;
            };
            let target = info[base].ty.inner_with(&module.types).pointer_base_type();
            target.is_some_and(|target| {
                matches!(target.inner_with(&module.types), TypeInner::Vector { .. })
            })
        }
        Statement::Block(inner) => within(inner),
        Statement::If { accept, reject, .. } => within(accept) || within(reject),
        Statement::Loop { body, continuing, .. } => within(body) || within(continuing),
        Statement::Switch { cases, .. } => cases.iter().any(|case| within(&case.body)),
        _ => false,
    })
}
