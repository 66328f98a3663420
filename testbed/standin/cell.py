"""The nodes of a user's cell, round a server."""

from std_srvs.srv import Trigger

from pi2_ddp_ros.ros.wire import topics

from .processes import wait_for


class Cell:
    """What a user's nodes do: send goals, hear outcomes, and offer a gripper."""

    def join(self, node):
        self.outcomes, self.plans, self.grips = [], [], 0
        self.goals = {topic.type: topic.publisher(node) for topic in topics.GOALS}
        self.heard = topics.OUTCOME.subscribe(node, self.outcomes.append)
        topics.PLAN.subscribe(node, self.plans.append)
        node.create_service(Trigger, "grip", self.grip)
        self.cancel = node.create_client(Trigger, "server/cancel")

    def grip(self, request, response):
        self.grips, response.success = self.grips + 1, True
        return response

    def send(self, goal):
        publisher = self.goals[type(goal)]
        wait_for(publisher.get_subscription_count, "the server")
        publisher.publish(goal)

    def outcome(self, goal=None):
        if goal:
            self.send(goal)
        return wait_for(lambda: self.outcomes and self.outcomes.pop(0), "an outcome")
