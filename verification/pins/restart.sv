module bench;
  reg clk = 0, rst = 1, start = 0;
  reg [3:0] n = 0;
  wire idle, done, fault;
  wire [15:0] total;
  squares design_under_test (.*);

  always #1 clk = !clk;
  initial #1000 $fatal(1, "timed out");

  task run(input [3:0] trips);
    {n, start} = {trips, 1'b1};
    @(negedge clk) start = 0;
    while (!done) @(negedge clk);
    @(negedge clk) $display("n=%0d total=%0d done=%b idle=%b fault=%b", n, total, done, idle, fault);
  endtask

  initial begin
    @(posedge clk) @(negedge clk) rst = 0;
    run(10);
    run(4);
    run(0);
    run(4);
    $finish;
  end
endmodule
