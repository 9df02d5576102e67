//! Many queries at once.

use std::num::NonZeroUsize;

use crate::internal::{cost::Case, pool};
use crate::{Prediction, Predictor, Query, Result};

/// Queries that one thread answers at a time.
const TASK: usize = 1024;
/// A stream is read this many tasks for each thread ahead.
const TASKS_AHEAD: usize = 4;

impl Predictor {
    /// Sets the most threads that a batch or a stream runs on. The default is one for each core.
    ///
    /// With one, no thread is started. Otherwise they start for more than 1,024 queries, and have
    /// ended when the call returns.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    fn threads(&self) -> usize {
        self.threads.map_or_else(pool::cores, usize::from)
    }

    /// Predicts many, in their order, and faster than one by one. One failure fails all.
    ///
    /// ```
    /// use framecast::{Image, Predictor, Query, Scheme};
    ///
    /// let query = Query::new(Image::new(3840, 2160)?, 64, "20:35:60".parse()?)?;
    /// let queries = [Scheme::Naive, Scheme::RadixK].map(|s| query.clone().with_scheme(s));
    /// let frames = Predictor::embedded()?.predict_batch(&queries)?;
    /// assert!(frames[0].mean() > frames[1].mean());
    /// # Ok::<(), framecast::Error>(())
    /// ```
    pub fn predict_batch(&self, queries: &[Query]) -> Result<Vec<Prediction>> {
        if queries.len() <= TASK {
            return self.answer(queries);
        }
        let mut all = Vec::with_capacity(queries.len());
        let keep = |answers: Result<Vec<_>>| answers.map(|answers| all.extend(answers));
        pool::in_order(self.threads(), queries.chunks(TASK), |task| self.answer(task), keep)?;
        Ok(all)
    }

    /// Predicts any number, in their order and in constant memory. A failure is that query's alone.
    ///
    /// It reads 4,096 queries for each thread ahead of its answers.
    ///
    /// ```
    /// use framecast::{Image, Load, Predictor, Query};
    ///
    /// let (predictor, load) = (Predictor::embedded()?, "2:3:5".parse::<Load>()?);
    /// let images = (1..).map_while(|side| Image::new(side, side).ok());
    /// let queries = images.flat_map(|image| Query::new(image, 16, load.clone()));
    /// let mut frames = predictor.predict_stream(queries).map_while(Result::ok);
    /// let too_large = frames.position(|frame| frame.p95().as_millis() >= 16);
    /// assert!(too_large.is_some_and(|side| side > 1000));
    /// # Ok::<(), framecast::Error>(())
    /// ```
    pub fn predict_stream<I: IntoIterator<Item = Query>>(
        &self,
        queries: I,
    ) -> impl Iterator<Item = Result<Prediction>> + use<I> {
        let (predictor, mut queries) = (self.clone(), queries.into_iter().fuse());
        let next = move || {
            let (threads, mut all) = (predictor.threads(), Vec::new());
            let ahead =
                Vec::from_iter(queries.by_ref().take(threads.saturating_mul(TASKS_AHEAD * TASK)));
            let keep = |answers| {
                all.push(answers);
                Ok::<(), std::convert::Infallible>(())
            };
            let work = |task| predict_each(&predictor, task);
            let Ok(()) = pool::in_order(threads, ahead.chunks(TASK), work, keep);
            (!all.is_empty()).then_some(all)
        };
        std::iter::from_fn(next).flatten().flatten()
    }
}

/// The answer or the error of each query, worked out on this thread.
pub fn predict_each(predictor: &Predictor, queries: &[Query]) -> Vec<Result<Prediction>> {
    if let Ok(answers) = predictor.answer(queries) {
        return answers.into_iter().map(Ok).collect();
    }
    // Nearly every failure shows in the settings, and the other queries are still a batch.
    let is_valid = |query: &&Query| Case::of(predictor, query).is_ok();
    let valid = Vec::from_iter(queries.iter().filter(is_valid).cloned());
    let mut answers = predictor.answer(&valid).unwrap_or_default().into_iter();
    let each = |query| match is_valid(&query).then(|| answers.next()).flatten() {
        Some(answer) => Ok(answer),
        None => predictor.predict(query),
    };
    queries.iter().map(each).collect()
}
