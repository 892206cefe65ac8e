//! Library search orders and symbol bindings.
