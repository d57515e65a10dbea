/* The commands. Each takes the arguments from its own name on, and returns the exit status. */
#pragma once

#include "warpfit.h"

enum { CLI_OK = 0, CLI_FAILED = 1, CLI_WRONG_USAGE = 2 };

int cli_word2vec(int argc, char **argv);
int cli_glove(int argc, char **argv);
int cli_cooccur(int argc, char **argv);
int cli_graph(int argc, char **argv);
int cli_tune(int argc, char **argv);
int cli_regress(int argc, char **argv);
int cli_regress_predict(int argc, char **argv);
int cli_svm(int argc, char **argv);
int cli_svm_predict(int argc, char **argv);
int cli_svm_test(int argc, char **argv);
int cli_svm_explain(int argc, char **argv);
int cli_embed(int argc, char **argv);
int cli_plot(int argc, char **argv);
int cli_nearest(int argc, char **argv);
int cli_analogy(int argc, char **argv);
int cli_eval(int argc, char **argv);
int cli_eval_link(int argc, char **argv);
int cli_convert(int argc, char **argv);
int cli_devices(int argc, char **argv);
int cli_verify(int argc, char **argv);
int cli_bench(int argc, char **argv);
