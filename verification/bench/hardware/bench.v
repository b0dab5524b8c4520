// Gives `top` a line of x.txt in each cycle, and prints y.
module bench;
  parameter X_BITS = 1, Y_BITS = 1, CYCLES = 1;
  reg clk = 0, rst = 1;
  reg [X_BITS-1:0] x = 0, inputs [0:CYCLES-1];
  wire [Y_BITS-1:0] y;
  integer cycle;

  top top (.clk(clk), .rst(rst), .x(x), .y(y));

  initial begin
    $readmemb("x.txt", inputs);
    // Zeros fill the registers that have no reset.
    for (cycle = -128; cycle < CYCLES; cycle = cycle + 1) begin
      rst = cycle < -64;
      x = cycle < 0 ? 0 : inputs[cycle];
      #1 if (cycle >= 0) $display("%b", y);
      clk = 1;
      #1 clk = 0;
    end
  end
endmodule
