//! One relocation table for each architecture.
