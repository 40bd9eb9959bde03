const QUIT = process.platform === 'win32' ? 'SIGBREAK' : 'SIGQUIT'

/** Resolves when this process is asked to end, which from now on is up to the caller. */
export const signalled = (): Promise<NodeJS.Signals> =>
  new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', QUIT] as const)
      process.on(signal, () => resolve(signal))
  })
