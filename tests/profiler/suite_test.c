/* `bench`, and the reading of suites. */
#include "shell.h"

#define BENCH CLI "bench --device=host suite.csv --output=out.csv "
#define HEADER "family,name,type,m,n,k,batch,transa,transb,peer,peer_us,floor_us\n"

TestSuite(profiler_suite, .init = enter_shell_folder);

static const char small_suite[] = HEADER "dense,first,bf16,8,16,24,1,T,N,cuBLAS,3.5,1.5\n"
                                         "dense,second,f16,5,3,7,2,N,T,cuBLAS,4,2\n"
                                         "words,third,s32,8,1,128,1,T,N,CUTLASS,9,5\n";

Test(profiler_suite, output_has_the_suites_columns_and_the_results)
{
    save_file("suite.csv", small_suite);
    const char *output = shell(0, BENCH);
    ASSERT_SAYS(output, "checked, but not timed");
    ASSERT_SAYS(output, "cannot run");
    ASSERT_SAYS(shell(0, "head -1 out.csv"), "peer_us,floor_us,kernel,us,speedup,workspace_bytes,verified");
    ASSERT_COLUMN("out.csv", "floor_us", "1.5 2 5");
    ASSERT_COLUMN("out.csv", "verified", "yes yes no");
    ASSERT_COLUMN("out.csv", "speedup", "  ");
}

Test(profiler_suite, its_own_output_is_a_suite_too)
{
    save_file("suite.csv", small_suite);
    shell(0, BENCH "&& cp out.csv suite.csv && " BENCH "&& cmp out.csv suite.csv");
}

Test(profiler_suite, every_type_of_the_real_suite_runs)
{
    shell(0, "awk -F, -v OFS=, 'NR > 1 { $4 = 5; $5 = 3; $6 = 16; $7 = 2 } !seen[$3]++' '%s' > suite.csv",
          GEMMSMITH_SOURCE_DIR "/benchmarks/suite.csv");
    shell(0, CLI "bench suite.csv --output=out.csv" ON_SIMULATOR);
    ASSERT_COLUMN("out.csv", "type", "bf16 f16 f32 f64 cf32 cf64 e4m3 s8 s4 b1 w4a16 tf32 cf16");
    ASSERT_COLUMN("out.csv", "verified", "yes yes yes yes yes yes yes yes yes yes yes yes yes");
}

Test(profiler_suite, filters_pick_families_and_rows)
{
    save_file("suite.csv", small_suite);
    shell(0, BENCH "--family=dense,words --rows='*ir*'");
    ASSERT_COLUMN("out.csv", "name", "first third");
    ASSERT_SAYS(shell(2, BENCH "--family=dense,sparse"), "--family: 'sparse' matches no family");
    ASSERT_SAYS(shell(2, BENCH "--family=dense --rows=third"), "--rows: 'third' matches no row");
    ASSERT_SAYS(shell(2, BENCH "--family=words"), "cannot run");
}

Test(profiler_suite, files_as_people_save_them_give_the_same_problems)
{
    const char *files[] = {
        "\xEF\xBB\xBFm,n,k,type\r\n8,16,24,f16\r\n5,3,7,f32\r\n",
        "```\nm,n,k,type\n8\u00A0,16,24,f16\nm,n,k,type\n5,3,7,f32\n```\n",
        "sep=;\nm;n;k;dtype;alpha\n8;16;24;Half;1,0\n5;3;7;float32;1\n",
        "m,n,k,type\r8,16,24,f16\r5,3,7,f32",
        "My shapes, March\n\n M ; N ; K ; Type\n8; 16; 24; F16\n;;;\n# later\n5;3;7;f32;;\n\n",
        "type\tk\tn\tm\tnote\nf16\t24\t16\t8\nf32\t7\t3\t5\tsmall, odd\n",
        "\"m\",\"n\",k,type,note\n\"8\",16.0,2.4E+01,f16,\"two\nlines, \"\"quoted\"\"\"\n5,3,7,f32,\n",
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        save_file("in.csv", files[i]);
        shell(0, CLI "profile --device=host --problems=in.csv --output=out.csv");
        ASSERT_COLUMN("out.csv", "m", "8 5");
        ASSERT_COLUMN("out.csv", "n", "16 3");
        ASSERT_COLUMN("out.csv", "k", "24 7");
        ASSERT_COLUMN("out.csv", "A", "f16:row f32:row");
    }
}

Test(profiler_suite, a_bad_file_is_refused_with_its_cause)
{
    const char *cases[][2] = {
        {"", "is empty"},
        {"rows,cols\n1,2\n", "no header with columns m, n and k"},
        {"m,n,k\n", "no problems"},
        {"m,n,k,M\n1,2,3,4\n", "two columns named M"},
        {"m,n,k\n1,2,3\n\n1,2\n", "line 4: k is ''"},
        {"name,type,m,n,k\na,f16,1,2,3\nTotal,,1,2,3\n", "line 3: type is ''"},
        {"m,n,k\n1,2,3\nk,n,m\n1,2,3\n", "line 3: a second header, with other columns"},
        {"m,n,k\n4,096,2,3\n", "line 2: has 4 cells"},
        {"m,n,k\n\"4,000\",2,3\n", "line 2: m is '4,000', where ',' may mark thousands or a fraction"},
        {"m;n;k\n4.000;2;3\n", "line 2: m is '4.000'"},
        {"m,n,k,note\n1,2,3,\"open\n4,5,6,\n", "line 2: a quote is never closed"},
        {"m,n,k,peer_us\n1,2,3,\"4,500\"\n", "line 2: peer_us is '4,500'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        save_file("suite.csv", cases[i][0]);
        ASSERT_SAYS(shell(2, BENCH), cases[i][1]);
    }
    ASSERT_SAYS(shell(2, "printf '\\377\\376m\\0,\\0' > suite.csv; " BENCH), "UTF-16");
    ASSERT_SAYS(shell(2, "rm suite.csv; " BENCH), "cannot read suite.csv");
    shell(1, "test -e out.csv");
}

Test(profiler_suite, a_misspelt_column_gets_a_warning)
{
    save_file("suite.csv", "m,n,k,batches\n1,2,3,4\n");
    ASSERT_SAYS(shell(0, BENCH), "column 'batches' is ignored; did you mean 'batch'?");
}

Test(profiler_suite, the_output_never_replaces_the_input)
{
    save_file("suite.csv", small_suite);
    ASSERT_SAYS(shell(2, CLI "bench --device=host suite.csv --output=./suite.csv"),
                "would overwrite the input");
    cr_assert_str_eq(shell(0, "cat suite.csv"), small_suite);
}
