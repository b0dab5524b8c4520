// Steps the wrapper under Icarus: one line of hexadecimal in, one line of binary out, a cycle.
// The macros give the widths, and connect the wrapper's ports to the two vectors.
module millrace_bench;
  localparam STDIN = 32'h8000_0000;

  reg clk = 1'b0;
  reg [`MILLRACE_INPUT_BITS:0] pins_in, request;
  wire [`MILLRACE_OUTPUT_BITS:0] pins_out;
  reg [`MILLRACE_OUTPUT_BITS:0] sampled;
  reg traced;

  millrace_rig rig (.clk(clk) `MILLRACE_PORTS);

  initial begin
    traced = $test$plusargs("trace");
    if (traced) begin
      $dumpfile("wave.vcd");
      $dumpvars(0, rig.dut);
    end
    // Every process of the design must be waiting before the first inputs arrive.
    #0;
    while ($fscanf(STDIN, "%h", request) == 1) begin
      clk = 1'b0;
      pins_in = request;
      #4 sampled = pins_out;
      #1 clk = 1'b1;
      #5 if (traced) $dumpflush;
      // The reply comes after the edge, so that a cycle that stops the run gets none.
      $display("millrace-pins %b", sampled);
      $fflush;
    end
    $finish(0);
  end
endmodule
