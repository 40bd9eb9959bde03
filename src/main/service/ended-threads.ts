// A worker that crashes cannot end its sessions, and its process lives on, so the store's worker has to be told.
import { BroadcastChannel, getEnvironmentData, setEnvironmentData } from 'node:worker_threads'
import { endedThreads } from '../system/liveness.ts'

const NAME = 'sluice-ended-threads'

export function announceEndedThread(thread: number): void {
  endedThreads.add(thread)
  // For a worker that starts later.
  setEnvironmentData(NAME, [...endedThreads])
  const channel = new BroadcastChannel(NAME)
  channel.postMessage(thread)
  channel.close()
}

export function followEndedThreads(): void {
  for (const thread of (getEnvironmentData(NAME) ?? []) as number[]) endedThreads.add(thread)
  const channel = new BroadcastChannel(NAME)
  channel.onmessage = ({ data }) => endedThreads.add(data as number)
  channel.unref()
}
