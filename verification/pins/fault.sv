module bench;
  reg clk = 0, rst = 1, x_tvalid = 0, y_tready = 1;
  reg [7:0] x_tdata = 0;
  wire x_tready, y_tvalid, fault;
  wire [7:0] y_tdata;
  digits design_under_test (.*);

  always #1 clk = !clk;

  task offer(input [7:0] value, input valid);
    {x_tdata, x_tvalid} = {value, valid};
    @(negedge clk) x_tvalid = 0;
    repeat (4) @(negedge clk);
    if (valid) $display("%0d taken: %b", value, fault);
    else $display("%0d not valid: %b", value, fault);
  endtask

  initial begin
    @(posedge clk) @(negedge clk) rst = 0;
    offer(9, 1);
    offer(15, 0);
    offer(10, 1);
    offer(3, 1);
    rst = 1;
    @(negedge clk) $display("reset: %b", fault);
    $finish;
  end
endmodule
