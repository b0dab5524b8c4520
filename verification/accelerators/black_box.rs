//! A user's own Verilog, beside its Rust model.

use millrace::ErrorKind;
use millrace::prelude::*;

use crate::support::{Case, check_all};

const PRODUCT: &str =
    "module product (input clk, input ce, input [3:0] a, input [3:0] b, output reg [7:0] y);
  reg [7:0] early;
  always @(posedge clk) if (ce) {y, early} <= {early, {4'd0, a} * {4'd0, b}};
endmodule";

fn multiply_by_three(verilog: &str, latency: u32) {
    let pins = [("a", unsigned(4)), ("b", unsigned(4))];
    let product = black_box("product", verilog, pins, ("y", unsigned(8)), latency, |it| &it[0] * &it[1]);
    let x = stream_in("x", unsigned(4));
    stream_out("y", product.call((x, 3)) - x);
}

#[test]
fn a_right_one_survives_stalls() {
    let case = Case::new("boxed", || multiply_by_three(PRODUCT, 2));
    check_all([case.input("x", 0..16).expect("y", (0..16).map(|x| 2 * x)).within_cycles(24)]);
}

#[test]
fn a_wrong_function_latency_or_enable_is_a_mismatch() {
    for (verilog, latency) in
        [(PRODUCT.replace('*', "+"), 2), (PRODUCT.into(), 1), (PRODUCT.replace("if (ce)", ""), 2)]
    {
        let design = accel("boxed", || multiply_by_three(&verilog, latency)).unwrap();
        assert_eq!(design.cosim().stall(0.3).run().unwrap_err().kind(), ErrorKind::Mismatch, "{verilog}");
    }
}
