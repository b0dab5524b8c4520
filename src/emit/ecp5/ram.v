// An ECP5's block RAMs, side by side, with their output registers, which Yosys does not infer. A word
// takes two enabled cycles to read, and is unknown if the first of them writes it.
module ecp5_ram #(parameter BITS = 36, parameter ADDRESS_BITS = 9) (
  input  wire clk,
  input  wire we,
  input  wire [ADDRESS_BITS-1:0] write_at,
  input  wire [BITS-1:0] value,
  input  wire ce,
  input  wire [ADDRESS_BITS-1:0] read_at,
  output wire [BITS-1:0] result
);
`ifdef SYNTHESIS
  // The wider a block's words are, the more low address bits are spare. Some of those enable bytes.
  localparam SPARE = ADDRESS_BITS < 9 ? 5 : 14 - ADDRESS_BITS;
  localparam WIDTH = SPARE < 3 ? 1 << SPARE : 9 << (SPARE - 3);
  localparam BLOCKS = (BITS + WIDTH - 1) / WIDTH;
  wire [13:0] to = (write_at << SPARE) | (WIDTH == 36 ? 15 : WIDTH == 18 ? 3 : 0);
  wire [13:0] from = read_at << SPARE;
  wire [BLOCKS*WIDTH-1:0] given = value;
  wire [BLOCKS*WIDTH-1:0] found;
  genvar n;
  generate
    for (n = 0; n < BLOCKS; n = n + 1) begin : column
      wire [35:0] d = given[n*WIDTH +: WIDTH];
      wire [35:0] q;
      // Words of 36 bits take the data pins of both ports.
      assign found[n*WIDTH +: WIDTH] = WIDTH == 36 ? q : q[35:18];
      DP16KD #(
        .DATA_WIDTH_A(WIDTH), .DATA_WIDTH_B(WIDTH), .REGMODE_A("OUTREG"), .REGMODE_B("OUTREG"),
        .CSDECODE_A("0b000"), .CSDECODE_B("0b000"), .GSR("DISABLED")
      ) block (
        .CLKA(clk), .CEA(we), .WEA(1'b1), .OCEA(ce), .RSTA(1'b0), .CSA0(1'b0), .CSA1(1'b0), .CSA2(1'b0),
        .CLKB(clk), .CEB(ce), .WEB(1'b0), .OCEB(ce), .RSTB(1'b0), .CSB0(1'b0), .CSB1(1'b0), .CSB2(1'b0),
        .ADA0(to[0]), .ADA1(to[1]), .ADA2(to[2]), .ADA3(to[3]), .ADA4(to[4]), .ADA5(to[5]),
        .ADA6(to[6]), .ADA7(to[7]), .ADA8(to[8]), .ADA9(to[9]), .ADA10(to[10]), .ADA11(to[11]),
        .ADA12(to[12]), .ADA13(to[13]),
        .ADB0(from[0]), .ADB1(from[1]), .ADB2(from[2]), .ADB3(from[3]), .ADB4(from[4]),
        .ADB5(from[5]), .ADB6(from[6]), .ADB7(from[7]), .ADB8(from[8]), .ADB9(from[9]),
        .ADB10(from[10]), .ADB11(from[11]), .ADB12(from[12]), .ADB13(from[13]),
        .DIA0(d[0]), .DIA1(d[1]), .DIA2(d[2]), .DIA3(d[3]), .DIA4(d[4]), .DIA5(d[5]),
        .DIA6(d[6]), .DIA7(d[7]), .DIA8(d[8]), .DIA9(d[9]), .DIA10(d[10]), .DIA11(d[11]),
        .DIA12(d[12]), .DIA13(d[13]), .DIA14(d[14]), .DIA15(d[15]), .DIA16(d[16]), .DIA17(d[17]),
        .DIB0(d[18]), .DIB1(d[19]), .DIB2(d[20]), .DIB3(d[21]), .DIB4(d[22]), .DIB5(d[23]),
        .DIB6(d[24]), .DIB7(d[25]), .DIB8(d[26]), .DIB9(d[27]), .DIB10(d[28]), .DIB11(d[29]),
        .DIB12(d[30]), .DIB13(d[31]), .DIB14(d[32]), .DIB15(d[33]), .DIB16(d[34]), .DIB17(d[35]),
        .DOA0(q[0]), .DOA1(q[1]), .DOA2(q[2]), .DOA3(q[3]), .DOA4(q[4]), .DOA5(q[5]),
        .DOA6(q[6]), .DOA7(q[7]), .DOA8(q[8]), .DOA9(q[9]), .DOA10(q[10]), .DOA11(q[11]),
        .DOA12(q[12]), .DOA13(q[13]), .DOA14(q[14]), .DOA15(q[15]), .DOA16(q[16]), .DOA17(q[17]),
        .DOB0(q[18]), .DOB1(q[19]), .DOB2(q[20]), .DOB3(q[21]), .DOB4(q[22]), .DOB5(q[23]),
        .DOB6(q[24]), .DOB7(q[25]), .DOB8(q[26]), .DOB9(q[27]), .DOB10(q[28]), .DOB11(q[29]),
        .DOB12(q[30]), .DOB13(q[31]), .DOB14(q[32]), .DOB15(q[33]), .DOB16(q[34]), .DOB17(q[35]));
    end
  endgenerate
  assign result = found[BITS-1:0];
`else
  reg [BITS-1:0] words [0:(1 << ADDRESS_BITS) - 1];
  reg [BITS-1:0] first, second;
  always @(posedge clk) begin
    if (we) words[write_at] <= value;
    if (ce) first <= we && write_at == read_at ? {BITS{1'bx}} : words[read_at];
    if (ce) second <= first;
  end
  assign result = second;
`endif
endmodule
