#!/usr/bin/env bash
# The samples are the small cases of the conformance run, with the bytes that the linkers wrote.
cargo xtask conformance
