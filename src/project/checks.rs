//! Compiling and running the code.

use std::path::Path;

use super::Project;
use crate::check::candidate;
use crate::check::harness;
use crate::check::{verify, write};
use crate::{
    DismissReport, HarnessOptions, HarnessReport, HarnessesReport, Progress, Result, Selector, TestReport, Tests,
    TrialOptions, TrialReport, VerifyOptions, VerifyReport,
};

impl Project {
    /// Writes a test program for a C or C++ function into `folder`, and builds it there with make. It runs none of it.
    /// It makes the index. The function need not be built, and has a pending test for each scenario of its current record.
    pub fn harness(
        &self,
        function: &Selector,
        folder: &Path,
        options: &HarnessOptions,
        progress: &dyn Progress,
    ) -> Result<HarnessReport> {
        // For one file, a failure is an error.
        Ok(self.harnesses(std::slice::from_ref(function), &[], folder, options, progress)?.harnesses.remove(0))
    }

    /// The same for several functions, and for all those in some files or folders. Each source file gets one harness,
    /// in a folder of its own if there are several. A harness keeps the functions that it had.
    pub fn harnesses(
        &self,
        functions: &[Selector],
        paths: &[String],
        folder: &Path,
        options: &HarnessOptions,
        progress: &dyn Progress,
    ) -> Result<HarnessesReport> {
        harness::harnesses(&self.workspace, functions, paths, folder, options, progress)
    }

    /// Runs the tests in an instrumented copy of the project, and stores each condition's status.
    ///
    /// A violation, and tests that fail after they reach a function, are in the report and are not errors.
    pub fn verify(&self, tests: &Tests, options: &VerifyOptions, progress: &dyn Progress) -> Result<VerifyReport> {
        verify::verify(self.writable()?, tests, options, progress)
    }

    /// Verifies C or C++ functions on generated inputs, and writes a few of those into `folder` as unit tests, which it
    /// builds and runs. They keep the coverage, and kill as many as they can of `options.mutants` for each function.
    pub fn test(&self, options: &VerifyOptions, folder: &Path, progress: &dyn Progress) -> Result<TestReport> {
        write::test(self.writable()?, options, folder, progress)
    }

    /// Says whether a candidate test of a C or C++ function compiles and passes, and what it adds to the stored coverage
    /// and mutants. It runs inside the guards of generated inputs, and no status or grade changes.
    ///
    /// `candidate` has tests as a harness does. That they do not compile or pass is in the report, and is no error.
    pub fn try_test(
        &self,
        function: &Selector,
        candidate: &str,
        options: &TrialOptions,
        progress: &dyn Progress,
    ) -> Result<TrialReport> {
        candidate::try_test(self.writable()?, function, candidate, options, progress)
    }

    /// Says that a function's violations and crashes are no bugs of its code, or with `only` the one that has this
    /// expression or cause. They then fail no run, until the code changes. A model's condition among them is due a repair.
    pub fn dismiss(&self, function: &Selector, only: Option<&str>, progress: &dyn Progress) -> Result<DismissReport> {
        verify::dismiss::dismiss(self.writable()?, function, only, progress)
    }
}
