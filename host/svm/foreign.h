/* Between our models and other tools'. */
#pragma once

#include "svm/linear_model.h"
#include "svm/model.h"

/* Fills a zeroed model. name is for messages. */
wf_status wf_svm_import(const wf_linear_model *from, const char *name, wf_svm *svm, wf_error *err);

/* Fails if such a model would score otherwise. Free *to even then. */
wf_status wf_svm_export(const wf_svm *svm, const char *name, wf_linear_model *to, wf_error *err);
