/* The table reader, on tables as people save them. */
#include "check.h"

#include "table/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static wf_input *in;
static wf_table *table;

static int close_table(void **state)
{
    wf_table_free(table);
    wf_input_free(in);
    table = NULL;
    in = NULL;
    return 0;
}

static wf_status open_with(const char *text, wf_table_rules rules, wf_error *error)
{
    close_table(NULL);
    CHECK_OK(wf_input_from_memory((wf_span){text, strlen(text)}, "t.csv", &in, &err));
    CHECK_OK(wf_input_as_text(in, &err));
    return wf_table_open(in, &rules, &table, error);
}

static void open_table(const char *text)
{
    CHECK_OK(
        open_with(text, (wf_table_rules){.dialect.header = WF_HEADER_NO, .is_ragged = true}, &err));
}

static void open_with_header(const char *text, const char *hint)
{
    CHECK_OK(open_with(text, (wf_table_rules){.hint = hint, .has_numbers = true}, &err));
}

/* The rows that are left, as "line:cell|cell " each. */
static void check_rows(const char *expected)
{
    char got[512] = "", *at = got;
    for (wf_table_row row;;) {
        CHECK_OK(wf_table_next(table, &row, &err));
        if (row.n_cells == 0) break;
        at += sprintf(at, "%d:", (int)row.line);
        for (size_t i = 0; i < row.n_cells; i++)
            at += sprintf(at, "%.*s%c", (int)row.cells[i].size, row.cells[i].data,
                          i + 1 < row.n_cells ? '|' : ' ');
    }
    assert_string_equal(got, expected);
}

static void plain_rows_come_with_their_lines(void **state)
{
    static const char *const cases[][2] = {
        {"a,b\n1,2", "1:a|b 2:1|2 "},
        {"a;b\r\n\r\n;\r\n1,5;2,5\r\n", "1:a|b 4:1,5|2,5 "},
        {"1,5;2,5\n", "1:1,5|2,5 "},
        {"Heart, left\tC14\n Lung \t\tx\nEar\tC09\n", "1:Heart, left|C14 2:Lung||x 3:Ear|C09 "},
        {"\"a\"\t\"\"\t\"c\"\n", "1:a||c "},
        {"\"a,\"\"b\"\"\n\nc\",d\ne, \"f\" \n", "1:a,\"b\"\n\nc|d 4:e|f "},
        {"5\" disk\tx\n\"So\" he said\ty\n", "1:5\" disk|x 2:\"So\" he said|y "},
        {"text\n\"a, b\"\nc; d\ne\n", "1:text 2:a, b 3:c; d 4:e "},
        {"one two\nthree 4\n", "1:one two 2:three 4 "},
        {" 1  2\n3 4 \n", "1:1|2 2:3|4 "},
        {"", ""},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        open_table(cases[i][0]);
        check_rows(cases[i][1]);
    }
}

static void the_header_is_found_under_a_title(void **state)
{
    static const char *const cases[][3] = {
        {"Plant 7\n\nx,y\n1,2\n3\n5,6,\n", NULL, "4:1|2 5:3| 6:5|6 "},
        {"Plant 7;;\n;;\nx;y;z\n1;2;3\n", NULL, "4:1|2|3 "},
        {"Plant 7, north\nx,y\n1,2\n", "Y", "3:1|2 "},
        {"y\nx,y,\n1,2,\n", "y", "3:1|2| "},
        {"x\n1,5\n2,25\n", "x", "2:1,5 3:2,25 "},
        {"name,2019,y\na,1,2\n", "y", "2:a|1|2 "},
        {"Plant 7\na,1,2\nb,3,4\n", "2", "2:a|1|2 3:b|3|4 "},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        open_with_header(cases[i][0], cases[i][1]);
        check_rows(cases[i][2]);
    }
}

static void broken_rows_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"x,y\n\"1,2\n3,4\n", "t.csv:2: a quote in this row is never closed"},
        {"x,y\n\"1,2\n\"3\",4\n", "t.csv:2: a quote in this row is not closed at"},
        {"x,y\n\"a \"b\", c\",2\n1,2\n", "t.csv:2: a quote in this row is out of place"},
        {"x,y\n1,5,2\n1,2\n", "t.csv:2: the row has 3 cells, but the table has 2"},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        wf_table_row row;
        open_with_header(cases[i][0], "x");
        CHECK_FAILS(wf_table_next(table, &row, &err), WF_ERR_FORMAT, cases[i][1]);
    }
    CHECK_FAILS(open_with("\n,,\n", (wf_table_rules){.dialect.separator = ','}, &err),
                WF_ERR_FORMAT, "the table is empty");
}

static void columns_are_found_by_name_or_number(void **state)
{
    size_t column;
    wf_buffer columns = {0};
    open_with_header("id, Größe ,\"a, b\",t,T,1-2,id\n", NULL);
    CHECK_OK(wf_table_find_list(table, "GRÖSSE, a, b,T,t,1-2,2-4,7", &columns, &err));
    const size_t expected[] = {1, 2, 4, 3, 5, 1, 2, 3, 6};
    assert_int_equal(columns.size, sizeof expected);
    assert_memory_equal(columns.data, expected, sizeof expected);
    wf_buffer_free(&columns);
    CHECK_FAILS(wf_table_find(table, "id", &column, &err), WF_ERR_FORMAT, "2 columns are named");
    CHECK_FAILS(wf_table_find(table, "8", &column, &err), WF_ERR_FORMAT,
                "no column \"8\"; the table has 7: \"id\", \"Größe\", \"a, b\"");
    open_with_header("1,2\n", NULL);
    CHECK_FAILS(wf_table_find(table, "x", &column, &err), WF_ERR_FORMAT, "no header");
}

static wf_status first_number(const char *text, double *value, wf_error *error)
{
    wf_table_row row;
    open_table(text);
    CHECK_OK(wf_table_next(table, &row, &err));
    return wf_table_number(table, &row, 0, value, error);
}

static void numbers_are_read_as_the_table_spells_them(void **state)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"1.234,x", 1.234},         {"1,234;x", 1.234},        {"1.234;2,5", 1234},
        {"1,234\t2.5", 1234},       {"1,234\t2,5", 1.234},     {"\"-1,5e3\",x", -1500},
        {"1.234,5;x", 1234.5},      {"1,234,567\tx", 1234567}, {"0,125\tx", 0.125},
        {"1\u00a0234,5;x", 1234.5}, {"\u22122;x", -2},         {"2.25;1,5", 2.25},
    };
    double value;
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        CHECK_OK(first_number(cases[i].text, &value, &err));
        check_close(cases[i].text, i, value, cases[i].value, 0);
    }
    static const char *const missing[] = {",x", "NA,x", "nan,x", "#N/A,x"};
    for (size_t i = 0; i < WF_COUNT(missing); i++) {
        CHECK_OK(first_number(missing[i], &value, &err));
        assert_true(isnan(value));
    }
    static const char *const bad[] = {"abc;x", "inf;x", "1e999;x", "1.2.3;x", "1,23,4;x", "1 2;x"};
    for (size_t i = 0; i < WF_COUNT(bad); i++)
        CHECK_FAILS(first_number(bad[i], &value, &err), WF_ERR_FORMAT, "1 is not a finite number");
    CHECK_FAILS(first_number("1,234\tx", &value, &err), WF_ERR_FORMAT, "t.csv:1: \"1,234\" in");
}

/* Writes a row of i + 0.5 and -i, now and then in an odd way. Returns how many lines it takes. */
static int put_row(FILE *text, int i, double chance)
{
    static const char *const ways[][3] = {
        {"", ".5,\"a\n1,2,3\n\",", ""},
        {"\n,,\n", ".5,a,", ""},
        {" ", ".5 ,5\" a, ", " "},
        {"\"", ".5\",\"a,\"\"\",", ","},
        {"+", "5e-1,\"a,b\",", ""},
        {"", ".5,\"a,b\",", ""},
        {"", ".5,a,", ""},
    };
    const size_t way = WF_MIN((size_t)(chance * 200), WF_COUNT(ways) - 1);
    fprintf(text, "%s%d%s%d%s\n", ways[way][0], i, ways[way][1], -i, ways[way][2]);
    return way < 2 ? 3 : 1;
}

static void usual_and_odd_lines_keep_their_order(void **state)
{
    enum { N_ROWS = 60000 };
    char *bytes, expected[64];
    size_t size;
    uint64_t seed = 1;
    int line = 1;
    FILE *text = open_memstream(&bytes, &size);
    fputs("x,note,y\n", text);
    for (int i = 0; i < N_ROWS; i++)
        line += put_row(text, i, next_uniform(&seed));
    fputs("NA,a,1\n1,a\n1,a,oops", text);
    fclose(text);
    snprintf(expected, sizeof expected, "t.csv:%d: \"oops\" in column 3 \"y\"", line + 3);

    for (wf_host host = {1}; host.n_threads <= 4; host.n_threads++) {
        wf_buffer columns = {0};
        wf_table_numbers numbers = {0};
        open_with_header(bytes, NULL);
        CHECK_OK(wf_table_find_list(table, host.n_threads < 4 ? "y,x" : "y,x,y", &columns, &err));
        CHECK_FAILS(wf_table_read_numbers(table, &host, &columns, &numbers, &err), WF_ERR_FORMAT,
                    expected);
        const size_t n = WF_N_ITEMS(size_t, columns);
        assert_int_equal(WF_N_ITEMS(double, numbers.rows), N_ROWS * n);
        for (size_t i = 0; i < N_ROWS * n; i++) {
            const size_t row = i / n;
            check_close("cell", i, WF_ITEMS(double, numbers.rows)[i],
                        i % n == 1 ? (double)row + 0.5 : -(double)row, 0);
        }
        assert_int_equal(numbers.n_missing, 2);
        assert_int_equal(numbers.first_missing, line + 1);
        wf_buffer_free(&numbers.rows);
        wf_buffer_free(&columns);
    }
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(plain_rows_come_with_their_lines, close_table),
        cmocka_unit_test_teardown(the_header_is_found_under_a_title, close_table),
        cmocka_unit_test_teardown(broken_rows_are_named, close_table),
        cmocka_unit_test_teardown(columns_are_found_by_name_or_number, close_table),
        cmocka_unit_test_teardown(numbers_are_read_as_the_table_spells_them, close_table),
        cmocka_unit_test_teardown(usual_and_odd_lines_keep_their_order, close_table),
    };
    return RUN_TESTS(tests);
}
