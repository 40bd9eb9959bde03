/** Runs a task one at a time. However often it is asked for meanwhile, it runs once more afterwards. */
export function coalesce(task: () => Promise<void>): () => void {
  let running = false
  let askedAgain = false
  return function run() {
    askedAgain = running
    if (running) return
    running = true
    void task().finally(() => {
      running = false
      if (askedAgain) run()
    })
  }
}
