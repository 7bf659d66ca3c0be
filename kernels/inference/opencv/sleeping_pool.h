// Threads for OpenCV's parallel loops. Unlike those of TBB and OpenMP, they never spin.
#pragma once

#include <condition_variable>
#include <mutex>
#include <opencv2/core/parallel/parallel_backend.hpp>
#include <thread>

namespace tilewire::inference {

// Lasts as long as the process. OpenCV runs one parallel loop at a time, and any others serially.
class SleepingPool final : public cv::parallel::ParallelForAPI {
 public:
  // The caller of a loop is one of the threads.
  explicit SleepingPool(int threads) : threads_(threads) {
    for (int index = 1; index < threads; ++index) std::thread([this, index] { Serve(index); }).detach();
  }

  void parallel_for(int tasks, FN_parallel_for_body_cb_t body, void* data) override {
    std::unique_lock lock(mu_);
    loop_ = {body, data, tasks};
    work_came_.notify_all();
    RunTasks(lock);
    loop_ended_.wait(lock, [&] { return loop_.done == loop_.tasks; });
  }

  int getThreadNum() const override { return own_index; }
  int getNumThreads() const override { return threads_; }
  int setNumThreads(int /*threads*/) override { return threads_; }
  const char* getName() const override { return "tilewire"; }

 private:
  struct Loop {
    FN_parallel_for_body_cb_t body = nullptr;
    void* data = nullptr;
    int tasks = 0;
    int taken = 0;
    int done = 0;
  };

  [[noreturn]] void Serve(int index) {
    own_index = index;
    for (std::unique_lock lock(mu_);; RunTasks(lock))
      work_came_.wait(lock, [&] { return loop_.taken < loop_.tasks; });
  }

  // Shares shrink toward the end, so that the threads finish together.
  void RunTasks(std::unique_lock<std::mutex>& lock) {
    while (loop_.taken < loop_.tasks) {
      const Loop loop = loop_;
      const int count = 1 + (loop.tasks - loop.taken - 1) / (2 * threads_);
      loop_.taken += count;
      lock.unlock();
      loop.body(loop.taken, loop.taken + count, loop.data);
      lock.lock();
      loop_.done += count;
      if (loop_.done == loop_.tasks) loop_ended_.notify_one();
    }
  }

  static inline thread_local int own_index = 0;

  const int threads_;
  std::mutex mu_;
  std::condition_variable work_came_;
  std::condition_variable loop_ended_;
  Loop loop_;  // Guarded by `mu_`.
};

}  // namespace tilewire::inference
