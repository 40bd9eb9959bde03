import { lazy, Suspense, useMemo, useState } from 'react'
import { prettyPrint } from '../../../shared/json-text.ts'
import type { CallDetail, FrameBody } from '../../../shared/model.ts'
import { CopyButton } from '../../components/copy-button.tsx'
import { messageIn } from '../../components/json.ts'
import { Loading, Placeholder } from '../../components/placeholder.tsx'
import { Segmented } from '../../components/segmented.tsx'
import { STATUS_LOOKS } from '../status.tsx'
import { noAnswer } from './no-answer.ts'
import { roundsOf } from './rounds.ts'

const CodeView = lazy(() => import('../../components/code-view.tsx'))

function Message({ frame: { text, kind } }: { frame: FrameBody }) {
  const pretty = useMemo(() => prettyPrint(messageIn(text).text), [text])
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
  const frame = rounds[index]?.[side]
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
        {frame ? (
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
