import { lazy, Suspense, useMemo, useState } from 'react'
import { prettyPrint } from '../../../shared/json-text.ts'
import type { CallDetail, FrameBody } from '../../../shared/model.ts'
import { CopyButton } from '../../components/copy-button.tsx'
import { Diff } from '../../components/diff.tsx'
import { messageIn } from '../../components/json.ts'
import { Loading, Placeholder } from '../../components/placeholder.tsx'
import { Segmented } from '../../components/segmented.tsx'
import { STATUS_LOOKS } from '../status.tsx'
import { noAnswer } from './no-answer.ts'
import { roundsOf } from './rounds.ts'

const CodeView = lazy(() => import('../../components/code-view.tsx'))

const usePretty = ({ text }: FrameBody) => useMemo(() => prettyPrint(messageIn(text).text), [text])

function Change({ before, after }: { before: FrameBody; after: FrameBody }) {
  const receiver = before.kind === 'request' ? 'server' : 'client'
  return (
    <Diff
      language="json"
      before={{ label: `As the ${before.from} sent it`, text: usePretty(before) }}
      after={{ label: `As the ${receiver} got it`, text: usePretty(after) }}
    />
  )
}

function Message({ frame }: { frame: FrameBody }) {
  const { kind } = frame
  const pretty = usePretty(frame)
  return (
    <div className="stack message">
      <Suspense fallback={<Loading />}>
        <CodeView text={pretty} label={`The ${kind} as JSON`} />
      </Suspense>
      <CopyButton label={`Copy the ${kind}`} text={pretty} />
    </div>
  )
}

function MessageTab({ detail, side }: { detail: CallDetail; side: 'request' | 'response' }) {
  const rounds = roundsOf(detail.frames)
  const [chosen, setChosen] = useState<number>()
  const index = chosen ?? (side === 'request' ? 0 : rounds.length - 1)
  const round = rounds[index]
  const frame = round?.[side]
  const [before, after] = side === 'request' ? [frame, round?.edit] : [round?.replaced, frame]
  return (
    <div className="stack">
      {rounds.length > 1 && (
        <div className="bar subbar">
          <Segmented
            label="Round"
            options={rounds.map((_, value) => ({ value, label: `Round ${value + 1}` }))}
            value={index}
            onChange={setChosen}
          />
        </div>
      )}
      <div className="fill">
        {before && after ? (
          <Change before={before} after={after} />
        ) : frame ? (
          <Message key={frame.id} frame={frame} />
        ) : (
          <Placeholder icon={STATUS_LOOKS[detail.call.status].icon} title={`No ${side}`}>
            <p>{noAnswer(detail)}</p>
          </Placeholder>
        )}
      </div>
    </div>
  )
}

export const RequestTab = ({ detail }: { detail: CallDetail }) => (
  <MessageTab detail={detail} side="request" />
)
export const ResponseTab = ({ detail }: { detail: CallDetail }) => (
  <MessageTab detail={detail} side="response" />
)
