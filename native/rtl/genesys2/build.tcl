# Makes genesys2.bit and Vivado's reports:  vivado -mode batch -source build.tcl
cd [file dirname [file normalize [info script]]]
source design.tcl

read_verilog -sv $sources
read_xdc genesys2.xdc
synth_design -top genesys2 -part xc7k325tffg900-2 -include_dirs ibex \
    -verilog_define SYNTHESIS=1 -generic DesignHash=32'h$design_hash
opt_design
place_design
route_design

report_utilization -hierarchical -file utilization.txt
report_timing_summary -file timing.txt
report_power -file power.txt
foreach check {-setup -hold} {
    if {[get_property SLACK [get_timing_paths $check]] < 0} {
        error "the design misses its timing: see timing.txt"
    }
}
write_bitstream -force genesys2.bit
