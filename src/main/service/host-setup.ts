// What a thread that runs servers must share with the app's main thread.
import { threadId } from 'node:worker_threads'
import { chooseState, chosenFlags } from '../state/chosen.ts'
import { adoptElectronVersion } from '../system/installation.ts'
import { identifyThread } from '../system/liveness.ts'
import { keepLog } from '../system/log-file.ts'

export const hostSetup = () => ({ state: chosenFlags(), electron: process.versions.electron })

export function adoptHostSetup(workerData: unknown): void {
  const { home, state, electron } = workerData as ReturnType<typeof hostSetup> & { home: string }
  adoptElectronVersion(electron)
  chooseState(state)
  keepLog(home)
  identifyThread(threadId)
}
