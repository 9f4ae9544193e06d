# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Draws the ratios that report.py chose, from the root of the checkout.

data = 'build/bench/chart.tsv'
set terminal svg size 760,540 font 'sans-serif,13' background 'white' noenhanced
set output 'build/bench/chart.svg'
set datafile separator tab
set datafile columnheaders

set title "Cost beside the stock driver, on modelled cards: instructions unless stated"
set key below horizontal reverse Left samplen 2
set border 1
set xrange [0:1.45]
set xtics nomirror ('0' 0, '0.25' 0.25, '0.5' 0.5, '0.75' 0.75, 'stock' 1)
set yrange [*:*] reverse noextend
set offsets 0, 0, 0.3, 0.3
set ytics scale 0
set grid xtics linetype 1 linecolor '#dddddd'
set arrow from 1, graph 0 to 1, graph 1 nohead front linecolor '#444444'
set style fill solid noborder

plot data using 2:0:(0):2:($0 - 0.36):0:ytic(1) with boxxyerror linecolor '#0072b2' title 'Mem-free', \
     data using 3:0:(0):3:0:($0 + 0.36) with boxxyerror linecolor '#e69f00' title 'Tavor mode'
