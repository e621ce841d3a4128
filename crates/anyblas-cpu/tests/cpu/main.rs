//! What a conformance tester cannot see from outside: each instruction set and strategy, and the edges of memory.
#![cfg(unix)]

mod level3;
mod support;
