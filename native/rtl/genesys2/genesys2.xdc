# The pins are those of Digilent's master constraints for the Genesys 2.
set_property -dict {PACKAGE_PIN AD12 IOSTANDARD LVDS} [get_ports clk_p_i]
set_property -dict {PACKAGE_PIN AD11 IOSTANDARD LVDS} [get_ports clk_n_i]
set_property -dict {PACKAGE_PIN R19 IOSTANDARD LVCMOS33} [get_ports button_ni]
set_property -dict {PACKAGE_PIN Y20 IOSTANDARD LVCMOS33} [get_ports uart_rx_i]
set_property -dict {PACKAGE_PIN Y23 IOSTANDARD LVCMOS33} [get_ports uart_tx_o]
# Pin 1 of Pmod JA, and LED 0.
set_property -dict {PACKAGE_PIN U27 IOSTANDARD LVCMOS33} [get_ports trigger_o]
set_property -dict {PACKAGE_PIN T28 IOSTANDARD LVCMOS33} [get_ports running_o]

set_property CFGBVS VCCO [current_design]
set_property CONFIG_VOLTAGE 3.3 [current_design]

create_clock -name oscillator -period 5.000 [get_ports clk_p_i]
# No pin is synchronous to anything outside.
set_false_path -from [get_ports {button_ni uart_rx_i}]
set_false_path -to [get_ports {uart_tx_o trigger_o running_o}]
