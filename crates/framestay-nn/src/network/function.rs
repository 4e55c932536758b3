//! What is done to each value by itself, as Rust and as WGSL.

/// The first eight take two inputs, and the others one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    Least,
    Greatest,
    Power,
    /// The first input, times the second where it is negative.
    Leak,
    Absolute,
    Erf,
    Exp,
    Log,
    Sigmoid,
    Softplus,
    SquareRoot,
    Tanh,
}

impl Function {
    pub fn apply(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Least => a.min(b),
            Self::Greatest => a.max(b),
            Self::Power => a.powf(b),
            Self::Leak => a.max(0.0) + a.min(0.0) * b,
            Self::Absolute => a.abs(),
            Self::Erf => libm::erff(a),
            Self::Exp => a.exp(),
            Self::Log => a.ln(),
            Self::Sigmoid => 1.0 / (1.0 + (-a).exp()),
            Self::Softplus => a.max(0.0) + (-a.abs()).exp().ln_1p(),
            Self::SquareRoot => a.sqrt(),
            Self::Tanh => a.tanh(),
        }
    }

    /// An expression of `vec4f` operands. `functions.wgsl` has those that WGSL lacks.
    pub fn wgsl(self, operands: &[String]) -> String {
        let name = match self {
            Self::Add => return format!("({})", operands.join(" + ")),
            Self::Subtract => return format!("({})", operands.join(" - ")),
            Self::Multiply => return format!("({})", operands.join(" * ")),
            Self::Divide => "divide",
            Self::Least => "min",
            Self::Greatest => "max",
            Self::Power => "power",
            Self::Leak => "leak",
            Self::Absolute => "abs",
            Self::Erf => "erf",
            Self::Exp => "exp",
            Self::Log => "log",
            Self::Sigmoid => "sigmoid",
            Self::Softplus => "softplus",
            Self::SquareRoot => "sqrt",
            Self::Tanh => "bounded_tanh",
        };
        format!("{name}({})", operands.join(", "))
    }
}
