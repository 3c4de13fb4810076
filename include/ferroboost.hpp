// ferroboost for C++17: owning handles and exceptions over ferroboost.h, which documents each call.
//
// A method `Class::name` is the C function `ferro_class_name`. Handles move but don't copy, and const methods may be
// called from any number of threads. Every failure throws ferroboost::Error.

#ifndef FERROBOOST_HPP
#define FERROBOOST_HPP

#include "ferroboost/arrow.hpp"
#include "ferroboost/base.hpp"
#include "ferroboost/batches.hpp"
#include "ferroboost/bin_mapper.hpp"
#include "ferroboost/booster.hpp"
#include "ferroboost/callbacks.hpp"
#include "ferroboost/columns.hpp"
#include "ferroboost/dataset.hpp"
#include "ferroboost/graph.hpp"
#include "ferroboost/group.hpp"
#include "ferroboost/matrix.hpp"
#include "ferroboost/model.hpp"
#include "ferroboost/rank.hpp"

#endif  // FERROBOOST_HPP
