// `mock test`: runs a program against a mock, with its services gone.
import type { TcpService } from '../../../shared/outgoing/protocols.ts'
import { Book, type Miss } from './book.ts'
import { loadOutgoingMock } from './file.ts'
import { runTapped, type Program } from './program.ts'

export interface TrialOptions {
  file: string
  /** With none, the file's own are opened. */
  services: TcpService[]
  fallsBack: boolean
}

export interface TrialReport {
  success: boolean
  mocksReplayed: number
  /** Also those that went to the real service. */
  mocksMissed: number
  appExitCode: number
  message: string
  /** The first hundred that differ. */
  misses: Miss[]
}

export async function runAgainstMock(
  program: Program,
  { file, services, fallsBack }: TrialOptions,
): Promise<TrialReport> {
  const { mock, lines } = loadOutgoingMock(file)
  const book = new Book(mock, lines, fallsBack)
  const { exitCode, failure, stoppedBy } = await runTapped(
    program,
    services.length > 0 ? services : mock.services,
    {
      mocks: book,
    },
  )
  const { replayed, missed, stranded } = book
  const fate = stranded > 0 ? `, of which ${stranded} could not be sent` : ' and sent'
  const sentences = [
    `${replayed} replayed, ${missed} missed${fallsBack && missed > 0 ? `${fate} to the real service` : ''}.`,
    stoppedBy === 'duration' && 'The command was stopped when its time was up.',
    `The command exited with ${exitCode}.`,
    replayed + missed === 0 && mock.calls.length > 0 && 'It made no call through Sluice.',
  ]
  return {
    success: exitCode === 0 && stoppedBy !== 'duration' && (fallsBack ? stranded : missed) === 0,
    mocksReplayed: replayed,
    mocksMissed: missed,
    appExitCode: exitCode,
    message: failure ?? sentences.filter(Boolean).join(' '),
    misses: [...book.misses.values()],
  }
}
