//! Rules, and the policy that tunes them.
