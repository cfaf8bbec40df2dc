/* `report`, and that names from a user's files stay text. */
#include "shell.h"

#define REPORT CLI "report "
#define HEADER "family,name,type,m,n,k,kernel,us,peer_us,verified\n"

TestSuite(profiler_report, .init = enter_shell_folder);

static const char suite_results[] = HEADER "dense,first,bf16,1000,1000,1000,k1,4,8,yes\n"
                                           "odd,third,f32,100,100,100,k3,2,3,yes\n"
                                           "Dense,second,bf16,2000,2000,2000,k2,20,160,yes\n"
                                           "odd,fourth,f32,100,100,100,k4,1,9,no\n";

Test(profiler_report, it_gives_means_rates_and_roofs)
{
    save_file("results.csv", suite_results);
    ASSERT_SAYS(shell(0, REPORT "results.csv"), "wrote results.html");
    const char *page = shell(0, "cat results.html");
    ASSERT_SAYS(page, "mean of 1 of 2 families</dt><dd>4.00\u00D7");
    ASSERT_SAYS(page, ">no mean<");
    ASSERT_SAYS(page, "first: 500 Top/s");
    ASSERT_SAYS(page, "The slope is 1.50 TB/s");
    ASSERT_SAYS(page, "roof: 800 Top/s");
    ASSERT_SAYS(page, "not verified");
    shell(1, "grep -E 'fourth: |<script|src=|href=.[^#]|nan|inf' results.html");
    shell(0, REPORT "results.csv --peak=990 --bandwidth=3.35 --output=given.html && grep 'roof: 990' "
                    "given.html && grep '3.35 TB/s' given.html");
}

Test(profiler_report, groups_share_the_operands_that_they_divide)
{
    save_file("results.csv", "m,n,k,batch,groups,kernel,us\n1000,1000,1000,8,m,k1,10\n");
    ASSERT_SAYS(shell(0, REPORT "results.csv && cat results.html"), "The slope is 2.00 TB/s");
}

Test(profiler_report, a_family_is_the_same_in_any_letter_case)
{
    save_file("results.csv", "family,m,n,k,rank,kernel,us\ndense,8,8,8,1,k1,2\nDENSE,8,8,8,2,k2,3\n");
    ASSERT_SAYS(shell(0, REPORT "results.csv && cat results.html"), "<dt>Problems</dt><dd>1<");
}

Test(profiler_report, the_chart_is_a_file_of_its_own)
{
    save_file("results.csv", suite_results);
    shell(0, REPORT "results.csv --chart=chart.svg --title='On a GPU' && test ! -e results.html");
    const char *chart = shell(0, "cat chart.svg");
    cr_assert(strncmp(chart, "<svg xmlns=", strlen("<svg xmlns=")) == 0);
    ASSERT_SAYS(chart, "<style>");
    ASSERT_SAYS(chart, ">On a GPU<");
    ASSERT_SAYS(chart, ">4.00\u00D7<");
}

Test(profiler_report, variants_join_their_problem_in_any_order)
{
    save_file("sorted.csv", "m,n,k,rank,kernel,is_pick,outcome,timing,us\n"
                            "8,8,8,3,broken,no,wrong,none,\n9,9,9,1,other,yes,right,full,5\n"
                            "8,8,8,2,picked,yes,right,full,3\n8,8,8,1,best,no,right,full,2\n");
    shell(0, REPORT "sorted.csv");
    const char *page = shell(0, "cat sorted.html");
    ASSERT_SAYS(page, "3 variants; the pick takes 1.50\u00D7 the best time; <span class='bad'>1 wrong");
    ASSERT_SAYS(page, "Problems</dt><dd>2<");
    ASSERT_SAYS(shell(2, REPORT "sorted.csv --chart=chart.svg"), "no problem has both");
}

Test(profiler_report, a_simulators_times_are_called_predictions)
{
    shell(0, CLI
          "profile --m=8,16 --n=8 --k=8 --type=f32 --kernels='*simt*:plain' --output=out.csv" ON_SIMULATOR);
    ASSERT_SAYS(shell(0, REPORT "out.csv && cat out.html"),
                "every time here is the cost model&#39;s prediction");
}

Test(profiler_report, names_stay_text_in_the_page)
{
    save_file("results.csv",
              HEADER "</svg><img src=x>,<b a='1'>&amp; %n \xE9 \u00E9,bf16,8,8,8,<u>,4,8,yes\n");
    shell(0, REPORT "results.csv --output=page.html --chart=chart.svg --title='<hr>'");
    shell(1, "grep -E '<(img|b |u>|hr)' page.html chart.svg");
    ASSERT_SAYS(shell(0, "cat chart.svg"), "&#60;b a=&#39;1&#39;&#62;&#38;amp; %n \uFFFD \u00E9");
}

Test(profiler_report, names_stay_text_in_a_spreadsheet)
{
    save_file("suite.csv", "name,m,n,k,beta,@note\n=1+1,1,1,1,-2,\"a;+b\"\n");
    shell(0, CLI "bench --device=host suite.csv --output=out.csv");
    ASSERT_SAYS(shell(0, "cat out.csv"), "beta,'@note,");
    ASSERT_SAYS(shell(0, "cat out.csv"), "\n'=1+1,1,1,1,-2,\"a;'+b\",");
    ASSERT_SAYS(shell(0, REPORT "out.csv && cat out.html"), "<td>=1+1<");
}

Test(profiler_report, it_refuses_what_is_no_result_and_keeps_its_input)
{
    save_file("suite.csv", "m,n,k\n1,2,3\n");
    ASSERT_SAYS(shell(2, REPORT "suite.csv"), "has no columns kernel and us");
    save_file("results.csv", suite_results);
    ASSERT_SAYS(shell(2, REPORT "results.csv --output=results.csv"), "would overwrite");
    ASSERT_SAYS(shell(1, REPORT "results.csv --output=/dev/full"), "cannot write /dev/full");
}
