#pragma once

#include "tests/support/suite.h"

void add_framing_tests(TCase *tests);
void add_message_tests(TCase *tests);
void add_writing_tests(TCase *tests);
void add_send_queue_tests(TCase *tests);
void add_log_tests(TCase *tests);
void add_document_tests(TCase *tests);
void add_clock_tests(TCase *tests);
void add_reader_tests(TCase *tests);
