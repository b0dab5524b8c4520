// An ECP5's DSP block with 2 or 3 of its registers, which Yosys does not infer. The enables are
// those of the inputs, of the middle if it has a register, and of the output.
module ecp5_dsp #(parameter [0:0] SIGNED = 1'b1, parameter LATENCY = 2, parameter BITS = 36) (
  input  wire clk,
  input  wire [LATENCY-1:0] ce,
  input  wire [17:0] a,
  input  wire [17:0] b,
  output wire [BITS-1:0] result
);
`ifdef SYNTHESIS
  wire [35:0] whole;
  MULT18X18D #(
    .REG_INPUTA_CLK("CLK0"), .REG_INPUTA_CE("CE0"),
    .REG_INPUTB_CLK("CLK0"), .REG_INPUTB_CE("CE0"),
    .REG_PIPELINE_CLK(LATENCY == 3 ? "CLK0" : "NONE"), .REG_PIPELINE_CE("CE1"),
    .REG_OUTPUT_CLK("CLK0"), .REG_OUTPUT_CE("CE2"),
    .GSR("DISABLED")
  ) block (
    .CLK0(clk), .CE0(ce[0]), .CE1(ce[1]), .CE2(ce[LATENCY-1]), .RST0(1'b0),
    .SIGNEDA(SIGNED), .SIGNEDB(SIGNED), .SOURCEA(1'b0), .SOURCEB(1'b0),
    .A0(a[0]), .A1(a[1]), .A2(a[2]), .A3(a[3]), .A4(a[4]), .A5(a[5]),
    .A6(a[6]), .A7(a[7]), .A8(a[8]), .A9(a[9]), .A10(a[10]), .A11(a[11]),
    .A12(a[12]), .A13(a[13]), .A14(a[14]), .A15(a[15]), .A16(a[16]), .A17(a[17]),
    .B0(b[0]), .B1(b[1]), .B2(b[2]), .B3(b[3]), .B4(b[4]), .B5(b[5]),
    .B6(b[6]), .B7(b[7]), .B8(b[8]), .B9(b[9]), .B10(b[10]), .B11(b[11]),
    .B12(b[12]), .B13(b[13]), .B14(b[14]), .B15(b[15]), .B16(b[16]), .B17(b[17]),
    .C0(1'b0), .C1(1'b0), .C2(1'b0), .C3(1'b0), .C4(1'b0), .C5(1'b0),
    .C6(1'b0), .C7(1'b0), .C8(1'b0), .C9(1'b0), .C10(1'b0), .C11(1'b0),
    .C12(1'b0), .C13(1'b0), .C14(1'b0), .C15(1'b0), .C16(1'b0), .C17(1'b0),
    .P0(whole[0]), .P1(whole[1]), .P2(whole[2]), .P3(whole[3]), .P4(whole[4]), .P5(whole[5]),
    .P6(whole[6]), .P7(whole[7]), .P8(whole[8]), .P9(whole[9]), .P10(whole[10]), .P11(whole[11]),
    .P12(whole[12]), .P13(whole[13]), .P14(whole[14]), .P15(whole[15]), .P16(whole[16]), .P17(whole[17]),
    .P18(whole[18]), .P19(whole[19]), .P20(whole[20]), .P21(whole[21]), .P22(whole[22]), .P23(whole[23]),
    .P24(whole[24]), .P25(whole[25]), .P26(whole[26]), .P27(whole[27]), .P28(whole[28]), .P29(whole[29]),
    .P30(whole[30]), .P31(whole[31]), .P32(whole[32]), .P33(whole[33]), .P34(whole[34]), .P35(whole[35]));
`else
  reg [17:0] held_a, held_b;
  reg [35:0] middle, whole;
  wire [35:0] product = {{18{SIGNED & held_a[17]}}, held_a} * {{18{SIGNED & held_b[17]}}, held_b};
  wire unused = &whole;
  always @(posedge clk) begin
    if (ce[0]) {held_a, held_b} <= {a, b};
    if (ce[1]) middle <= product;
    if (ce[LATENCY-1]) whole <= LATENCY == 3 ? middle : product;
  end
`endif
  assign result = whole[BITS-1:0];
endmodule
