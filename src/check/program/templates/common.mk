# What every Makefile of focal's starts with. Written by focal. Change ../Makefile instead.

.SUFFIXES:
.DELETE_ON_ERROR:
# A built-in rule would give a header's name to the shell.
MAKEFLAGS += --no-builtin-rules

ifeq ($(origin CXX),default)
CXX = c++
endif
OBJCOPY ?= objcopy

quote = '$(subst ','\'',$1)'
ROOT := $(call quote,$(shell CDPATH= cd $(call quote,$(PROJECT)) && pwd))
ifeq ($(ROOT),'')
$(error there is no folder $(PROJECT); pass the project's as PROJECT=DIR)
endif

# A header's name must stay a name when make reads it, so each character that could mean more becomes a wildcard.
LIST_HEADERS = -MD -MP -MF $@.headers -MT OBJECT
NOTE_HEADERS = sed -e 's/[;=|%()]/?/g' -e 's/:\(.\)/?\1/g' -e '1s|^OBJECT?|$@:|' $@.headers >$(@:.o=.d)
